"""Routes for Traefik's Ingress provider. Host, SNI, timeouts and rewrites need its CRD provider too."""

import dataclasses

from routekeeper.api import durations
from routekeeper.cluster import views
from routekeeper.cluster.views import Json
from routekeeper.dialects.contract import route_spec
from routekeeper.dialects.contract.features import Feature
from routekeeper.dialects.contract.relaying import RelayHop
from routekeeper.dialects.contract.writing import Site, Writer, unsupported
from routekeeper.dialects.controllers.traefik import (
    DIALECT,
    INGRESS_ROUTE_TCP,
    MIDDLEWARE,
    SERVERS_TRANSPORT,
    priorities,
)
from routekeeper.dialects.shared import names, objects

PREFIX = "traefik.ingress.kubernetes.io/"
_ENTRY_POINTS = f"{PREFIX}router.entrypoints"
_ALLOWED = (
    "router.entrypoints router.observability.accesslogs router.observability.metrics"
    " router.observability.tracing"
)
_FIRST_WITH_ROOT_CAS = (3, 4)


class TraefikWriter(Writer):
    dialect = DIALECT
    grpc_relay_hop = RelayHop({f"{PREFIX}service.serversscheme": "h2c"})
    features = (
        Feature.SERVICE, Feature.EXTERNAL, Feature.EXACT_PATH, Feature.WILDCARD_HOST,
        Feature.PASSTHROUGH, Feature.PASSTHROUGH_TO_NAME, Feature.PASSTHROUGH_WILDCARD,
        Feature.PASSTHROUGH_NO_REDIRECT, Feature.REWRITE, Feature.EXTERNAL_TIMEOUT, Feature.CLIENT_TLS,
        Feature.CERTIFICATE_SECRET, Feature.DEFAULT_CERTIFICATE, Feature.HTTP2, Feature.GRPC,
        Feature.GRPC_REWRITE, Feature.HOST_HEADER, Feature.UPSTREAM_TLS, Feature.SKIP_VERIFY,
        Feature.VERIFY_ADDRESS, Feature.SNI_APART_FROM_HOST, Feature.GRPC_VERIFY, Feature.CA_BUNDLE,
        Feature.PUBLIC_ROOTS,
    )  # fmt: skip
    refusals = {
        Feature.PASSTHROUGH_REDIRECT: (
            "Traefik cannot redirect one passthrough host: remove tls.redirect, and redirect on the"
            " entry point"
        ),
        Feature.SERVICE_TIMEOUT: (
            "Traefik takes a timeout only from the Service, which is not routekeeper's to change:"
            " remove timeout, and name a ServersTransport in the Service's"
            f" {PREFIX}service.serverstransport annotation"
        ),
    }
    is_run_in_tests = True
    allowed_annotations = frozenset(PREFIX + key for key in _ALLOWED.split())
    # It does drop them, and paths with no endpoints too, but the standing fence is already there.
    drops_unresolved_paths = False

    def render(self, rule: route_spec.Rule, site: Site) -> list[Json]:
        if site.route.passthrough:
            return [*objects.upstream_service(rule), _passthrough(rule, site)]
        middlewares = _middlewares(rule, site)
        transport = _transport(rule, rule.upstream, site) if rule.upstream else []
        if middlewares or transport:
            _require_crd_provider(site)
        service_settings = {}
        if upstream := rule.upstream:
            plain = "http" if upstream.protocol == "HTTP1" else "h2c"
            service_settings["service.serversscheme"] = "https" if upstream.tls else plain
            if upstream.ip_version:
                service_settings["service.nativelb"] = "false"
        if transport:
            service_settings["service.serverstransport"] = _reference(transport[-1], site)
        chain = [_reference(middleware, site) for middleware in middlewares]
        return [
            *transport,
            *middlewares,
            *objects.upstream_service(rule, objects.prefixed(PREFIX, service_settings)),
            *_ingresses(rule, site, rule.name, chain, priorities.of_rule(rule, site)),
        ]

    def fence(self, rule: route_spec.Rule, site: Site) -> list[Json]:
        return []

    def standing_fence(self, rule: route_spec.Rule, site: Site) -> list[Json]:
        # With nativelb the router stays although the Service has no endpoints.
        service, closed = objects.dead_end(rule, {f"{PREFIX}service.nativelb": "true"})
        return [service, *_ingresses(closed, site, closed.service.name, [], priorities.of_fence(rule, site))]

    def priority(self, entry: views.View) -> int:
        stated = entry.annotations.get(priorities.ANNOTATION, "")
        return int(stated) if stated.isdecimal() and len(stated) < 20 else 0

    def narrowed(self, entry: views.Resource, hosts: tuple[str, ...]) -> Json | None:
        routes = [route | {"match": _match_sni(hosts)} for route in entry.spec.get("routes", ())]
        return entry.spec | {"routes": routes}


def _require_crd_provider(site: Site) -> None:
    if site.controller.section("providers.kubernetescrd") is False:
        raise unsupported(
            "this rule needs Traefik's own resources: start Traefik with --providers.kubernetescrd"
        )


def _reference(generated: Json, site: Site) -> str:
    namespace = "-".join(filter(None, site.route.namespace.split("-")))
    return f"{namespace}-{objects.name_of(generated)}@kubernetescrd"


def _middlewares(rule: route_spec.Rule, site: Site) -> list[Json]:
    specs: dict[str, Json] = {}
    if site.route.tls and site.route.tls.redirect:
        specs["https"] = {"redirectScheme": {"scheme": "https", "permanent": True}}
    if rule.rewrites:
        # stripPrefix with addPrefix would turn /api into /v2/ instead of /v2.
        slash = "" if rule.new_prefix and not rule.drops_final_slash else "/?"
        regex = f"^{objects.literal(rule.prefix)}{slash}(.*)"
        specs["path"] = {
            "replacePathRegex": {"regex": regex, "replacement": f"{rule.new_prefix or '/'}${{1}}"}
        }
    if rule.upstream and rule.upstream.host_header:
        # passhostheader: "false" would send name:443, which some upstreams reject.
        specs["host"] = {"headers": {"customRequestHeaders": {"Host": rule.upstream.host_header}}}
    return [objects.manifest(MIDDLEWARE, f"{rule.name}-{job}", spec=spec) for job, spec in specs.items()]


def _transport(rule: route_spec.Rule, upstream: route_spec.Upstream, site: Site) -> list[Json]:
    """The ServersTransport, after the Secret that it needs."""
    spec: Json = {}
    secrets = []
    if tls := upstream.tls:
        spec["insecureSkipVerify"] = not tls.verify
        spec["disableHTTP2"] = upstream.protocol == "HTTP1"
        if tls.server_name:
            spec["serverName"] = tls.server_name
        if tls.ca_bundle:
            secrets.append(objects.ca_secret(site, tls.ca_bundle, "ca.crt"))
            name = objects.name_of(secrets[0])
            is_old = site.controller.older_than(*_FIRST_WITH_ROOT_CAS)
            spec |= {"rootCAsSecrets": [name]} if is_old else {"rootCAs": [{"secret": name}]}
    if rule.timeout:
        if not tls and upstream.protocol != "HTTP1":
            raise unsupported("Traefik applies no response timeout to HTTP/2 without TLS: remove timeout")
        spec["forwardingTimeouts"] = {"responseHeaderTimeout": durations.spell(rule.timeout)}
    return [*secrets, objects.manifest(SERVERS_TRANSPORT, rule.name, spec=spec)] if spec else []


def _ingresses(
    rule: route_spec.Rule, site: Site, name: str, middlewares: list[str], groups: priorities.Groups
) -> list[Json]:
    # A Prefix of /api alone would match /apiary.
    split = [(rule.prefix, "Exact"), (f"{rule.prefix}/", "Prefix")]
    paths = split if rule.prefix and not rule.exact else [(rule.path, rule.path_type)]
    # The author's own middlewares, where an administrator allows the key, run first.
    chain = ",".join(filter(None, [site.route.annotations.get(f"{PREFIX}router.middlewares"), *middlewares]))
    ingresses: list[Json] = []
    for priority, hosts in groups.items():
        settings = {"router.priority": str(priority)}
        if middlewares:
            settings["router.middlewares"] = chain
        part = dataclasses.replace(rule, hosts=hosts)
        own_name = f"{name}-{names.digest(hosts[0])}" if ingresses else name
        variants = {own_name: settings}
        if site.route.tls:
            # A router is for TLS or for plain HTTP, unless the entry point says otherwise.
            variants[f"{own_name}-tls"] = settings | {"router.tls": "true"}
        ingresses += [
            objects.ingress(part, site, objects.prefixed(PREFIX, each), lambda _: paths, variant)
            for variant, each in variants.items()
        ]
    return ingresses


def _match_sni(hosts: tuple[str, ...]) -> str:
    return " || ".join(
        f"HostSNIRegexp(`^[^.]+{objects.literal(host[1:])}$`)"
        if host.startswith("*")
        else f"HostSNI(`{host}`)"
        for host in hosts
    )


def _passthrough(rule: route_spec.Rule, site: Site) -> Json:
    _require_crd_provider(site)
    flag = "providers.kubernetescrd.allowexternalnameservices"
    if rule.upstream and not rule.upstream.ip_version and site.controller.switch(flag) is False:
        raise unsupported(f"Traefik refuses ExternalName Services: start it with --{flag}=true")
    if unread := [key for key in site.route.annotations if key.startswith(PREFIX) and key != _ENTRY_POINTS]:
        raise unsupported(f"{unread[0]} has no effect on a passthrough route: remove it")
    service = {"name": rule.service.name, "port": rule.service.port}
    spec: Json = {
        "routes": [{"match": _match_sni(rule.hosts), "services": [service]}],
        "tls": {"passthrough": True},
    }
    if entry_points := site.route.annotations.get(_ENTRY_POINTS):
        spec["entryPoints"] = [name.strip() for name in entry_points.split(",")]
    annotations = objects.claim(rule, site)
    if own_class := site.controller.flag("providers.kubernetescrd.ingressclass"):
        annotations["kubernetes.io/ingress.class"] = own_class
    return objects.manifest(INGRESS_ROUTE_TCP, rule.name, annotations, spec=spec)


WRITER = TraefikWriter()

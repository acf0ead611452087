"""Routes for the AWS Load Balancer Controller. A route's Ingresses form one group, and so one load balancer."""

import json

from routekeeper.cluster.views import Json
from routekeeper.dialects.contract import route_spec
from routekeeper.dialects.contract.features import Feature
from routekeeper.dialects.contract.relaying import READY_PATH, RelayHop
from routekeeper.dialects.contract.writing import Site, Writer, unsupported
from routekeeper.dialects.controllers.alb import DIALECT
from routekeeper.dialects.shared import addressing, cloud, names, objects

PREFIX = "alb.ingress.kubernetes.io/"
_ALLOWED = (
    "scheme target-type ip-address-type certificate-arn ssl-policy inbound-cidrs tags healthcheck-path"
    " healthcheck-interval-seconds healthcheck-timeout-seconds success-codes"
)
_FIRST_THAT_REWRITES = (2, 14, 1)
_AFTER_NAMED_HOSTS = 600
_LONGEST_REWRITTEN_SERVICE = 63 - len("transforms.")


class ALBWriter(Writer):
    dialect = DIALECT
    relay_hop = RelayHop({f"{PREFIX}target-type": "ip", f"{PREFIX}healthcheck-path": READY_PATH})
    # Its health check is then a gRPC call, to which any answer shows that the relay is up.
    grpc_relay_hop = RelayHop(
        objects.prefixed(
            PREFIX, {"target-type": "ip", "backend-protocol-version": "GRPC", "success-codes": "0-99"}
        )
    )
    features = (
        Feature.SERVICE, Feature.EXACT_PATH, Feature.WILDCARD_HOST, Feature.REWRITE, Feature.CLIENT_TLS,
        Feature.DEFAULT_CERTIFICATE,
    )  # fmt: skip
    refusals = cloud.refusals(DIALECT.title) | {
        Feature.SERVICE_TIMEOUT: (
            "an ALB has one idle timeout for all of its rules: remove timeout, and set"
            " idle_timeout.timeout_seconds in the class's IngressClassParams"
        ),
        Feature.CERTIFICATE_SECRET: (
            "an ALB takes certificates from ACM, not from Secrets: remove tls.secretName, and it"
            f" finds one by host, or name one with {PREFIX}certificate-arn in spec.annotations"
        ),
    }
    allowed_annotations = frozenset(PREFIX + key for key in _ALLOWED.split())

    def render(self, rule: route_spec.Rule, site: Site) -> list[Json]:
        route = site.route
        _check(rule, site)
        if addressing.is_missing(rule, site):
            return []  # A missing port stops the updates of the whole group.
        service = site.snapshot.service(route.namespace, rule.service.name)
        defaults = {"group.name": names.child_name(route.name, route.namespace, route.name)}
        if not service or service.type == "ClusterIP":
            defaults["target-type"] = "ip"  # The controller's default needs a node port.
        settings = {key: value for key, value in defaults.items() if PREFIX + key not in route.annotations}
        if route.tls:
            settings["listen-ports"] = '[{"HTTP": 80}, {"HTTPS": 443}]'
        if route.tls and route.tls.redirect:
            settings["ssl-redirect"] = "443"
        if rule.rewrites:
            rewrite = {"regex": f"^{objects.literal(rule.prefix)}/?(.*)$", "replace": "/$1"}
            transform = {"type": "url-rewrite", "urlRewriteConfig": {"rewrites": [rewrite]}}
            settings[f"transforms.{rule.service.name}"] = json.dumps([transform])
        return [
            objects.ingress(
                part, site, objects.prefixed(PREFIX, settings | {"group.order": str(_order(part))}), name=name
            )
            for name, part in _by_sort_of_host(rule).items()
        ]

    def fence(self, rule: route_spec.Rule, site: Site) -> list[Json]:
        return []


def _by_sort_of_host(rule: route_spec.Rule) -> dict[str, route_spec.Rule]:
    """The rule as Ingresses, by name. Each has one place in the order, and wildcards come after named hosts."""
    wildcards = tuple(host for host in rule.hosts if host.startswith("*"))
    named = tuple(host for host in rule.hosts if host not in wildcards)
    if not named or not wildcards:
        return {rule.name: rule}
    return {rule.name: rule.on(named), f"{rule.name}-wildcard": rule.on(wildcards)}


def _order(rule: route_spec.Rule) -> int:
    """The first rule that matches wins, from -1000 up: named hosts first, then longer paths, then Exact."""
    return _AFTER_NAMED_HOSTS * rule.hosts[0].startswith("*") - 2 * len(rule.prefix) - rule.exact


def _check(rule: route_spec.Rule, site: Site) -> None:
    addressing.refuse_alias(rule, site, cloud.WAY_OUTSIDE)
    if not site.route.tls and f"{PREFIX}certificate-arn" in site.route.annotations:
        raise unsupported("with certificate-arn alone an ALB serves only HTTPS: add `tls: {}`, or remove it")
    if rule.rewrites and len(rule.service.name) > _LONGEST_REWRITTEN_SERVICE:
        raise unsupported(
            "an ALB takes a rewrite from an annotation that is named after the Service, whose name may then have"
            f" {_LONGEST_REWRITTEN_SERVICE} characters: use a Service with a shorter name, or remove stripPrefix"
        )
    if rule.rewrites and site.controller.older_than(*_FIRST_THAT_REWRITES):
        raise unsupported(
            "this release of the controller cannot rewrite a path: upgrade it to 2.14.1, or remove stripPrefix"
        )


WRITER = ALBWriter()

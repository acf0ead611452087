"""Routes for Kong. What concerns the upstream goes on the Service, and what concerns the client on the Ingress."""

from routekeeper.cluster.views import Json
from routekeeper.dialects.contract import route_spec
from routekeeper.dialects.contract.features import Feature
from routekeeper.dialects.contract.relaying import RelayHop
from routekeeper.dialects.contract.writing import Site, Writer, unsupported
from routekeeper.dialects.controllers.kong import DIALECT, ca_secrets
from routekeeper.dialects.shared import objects

PREFIX = "konghq.com/"
_ALLOWED = "request-buffering response-buffering tags"
_FIRST_THAT_VERIFIES = (3, 4)
_HOST_IS_SNI = (
    "Kong uses the Host that it sends as SNI, and checks the certificate against that:"
    " set external.hostHeader and external.tls.serverName to the same name, without preserveHost"
)


class KongWriter(Writer):
    dialect = DIALECT
    grpc_relay_hop = RelayHop({f"{PREFIX}protocol": "grpc"})
    features = (
        Feature.SERVICE, Feature.EXTERNAL, Feature.EXACT_PATH, Feature.WILDCARD_HOST, Feature.REWRITE,
        Feature.EXTERNAL_TIMEOUT, Feature.CLIENT_TLS, Feature.CERTIFICATE_SECRET,
        Feature.DEFAULT_CERTIFICATE, Feature.GRPC, Feature.HOST_HEADER, Feature.UPSTREAM_TLS,
        Feature.SKIP_VERIFY, Feature.CA_BUNDLE,
    )  # fmt: skip
    refusals = {
        Feature.PASSTHROUGH: (
            "Kong passes TLS through only for Gateway API: name one of its Gateways in spec.parentRefs"
        ),
        Feature.SERVICE_TIMEOUT: (
            "Kong takes a timeout only from the Service, which is not routekeeper's to change: remove"
            f" timeout, and annotate the Service with {PREFIX}read-timeout"
        ),
        Feature.HTTP2: (
            "Kong speaks HTTP/2 to an upstream only for gRPC: set external.protocol to HTTP1 or GRPC"
        ),
        Feature.GRPC_REWRITE: ("Kong cannot rewrite a gRPC path: remove stripPrefix and the URL's base path"),
        Feature.VERIFY_ADDRESS: _HOST_IS_SNI,
        Feature.SNI_APART_FROM_HOST: _HOST_IS_SNI,
        Feature.GRPC_VERIFY: (
            "Kong has no setting that checks a gRPC upstream's certificate: use another class, or set"
            " external.tls.insecureSkipVerify"
        ),
        Feature.PUBLIC_ROOTS: (
            "Kong has no public roots of its own: put the root CA of the upstream's certificate in"
            " external.tls.caBundle"
        ),
    }
    allowed_annotations = frozenset(PREFIX + key for key in _ALLOWED.split())
    needs_class_object = False

    def render(self, rule: route_spec.Rule, site: Site) -> list[Json]:
        upstream = rule.upstream
        on_service: dict[str, str] = {}
        secrets: list[Json] = []
        if upstream:
            on_service = _request_settings(rule, upstream)
            if upstream.tls:
                if upstream.tls.verify and site.controller.older_than(*_FIRST_THAT_VERIFIES):
                    raise unsupported(
                        "this release of Kong's controller cannot check an upstream's certificate: upgrade it to 3.4"
                    )
                secrets = (
                    ca_secrets.for_bundle(upstream.tls.ca_bundle, site) if upstream.tls.ca_bundle else []
                )
                on_service |= _tls_settings(upstream, upstream.tls, secrets)
        return [
            *secrets,
            *objects.upstream_service(rule, objects.prefixed(PREFIX, on_service)),
            objects.ingress(rule, site, objects.prefixed(PREFIX, _route_settings(rule, site))),
        ]

    def fence(self, rule: route_spec.Rule, site: Site) -> list[Json]:
        service, closed = objects.dead_end(rule)
        return [service, *self.children(closed, site)]


def _route_settings(rule: route_spec.Rule, site: Site) -> dict[str, str]:
    upstream, tls = rule.upstream, site.route.tls
    plain = "grpc" if rule.is_grpc else "http"
    settings = {"protocols": f"{plain}s" if tls and tls.redirect else f"{plain},{plain}s"}
    if tls and tls.redirect and plain == "http":
        settings["https-redirect-status-code"] = "308"
    if upstream and upstream.host_header:
        settings["preserve-host"] = "false"
    if rule.strip_prefix and rule.prefix:
        settings["strip-path"] = "true"
    if rule.exact:
        # The path itself is a regular expression for a Prefix too, and the two would tie.
        settings["regex-priority"] = "1"
    return settings


def _request_settings(rule: route_spec.Rule, upstream: route_spec.Upstream) -> dict[str, str]:
    settings = {"protocol": ("grpc" if upstream.protocol == "GRPC" else "http") + "s" * bool(upstream.tls)}
    if host := upstream.host_header:
        if ":" in host:
            raise unsupported(
                f"Kong cannot send {host} as Host, as it takes no IPv6 address there and adds the port itself:"
                " set external.hostHeader to a plain name"
            )
        settings["host-header"] = host
    if upstream.base_path:
        is_whole = rule.exact and rule.strip_prefix
        settings["path"] = rule.upstream_path(rule.path) if is_whole else upstream.base_path
    if rule.timeout:
        settings["read-timeout"] = str(round(rule.timeout * 1000))
    return settings


def _tls_settings(
    upstream: route_spec.Upstream, tls: route_spec.UpstreamTLS, secrets: list[Json]
) -> dict[str, str]:
    if upstream.protocol == "GRPC":
        return {}
    if not tls.verify:
        return {"tls-verify": "false"}
    settings = {"tls-verify": "true", "tls-verify-depth": "5"}
    if secrets:
        settings["ca-certificates-secrets"] = ",".join(map(objects.name_of, secrets))
    return settings


WRITER = KongWriter()

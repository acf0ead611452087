"""The annotations of HAProxy Technologies' controller."""

from routekeeper.dialects.contract import vocabulary as v
from routekeeper.dialects.controllers.haproxytech import DIALECT

_TIME = v.Value(
    "a number with ms, s, m, h or d",
    v.matching(r"\d+(ms|s|m|h|d)|\d{4,}"),
    v.with_seconds_unit,
    "it is read as milliseconds, or not at all",
)
# The controller also takes these older spellings.
_BOOLEAN = v.BOOLEAN._replace(
    accepts=lambda value: v.BOOLEAN.accepts(value) or value.lower() in ("enabled", "disabled", "on", "off")
)

VOCABULARY = v.Vocabulary(
    DIALECT.annotation_prefixes,
    borrowed=("",),
    package=__package__,
    on_service=True,
    ingress_only=v.words(
        "set-host path-rewrite request-set-header response-set-header ssl-redirect ssl-redirect-code "
        "ssl-redirect-port ssl-passthrough auth-realm auth-secret auth-type cors-allow-credentials "
        "cors-allow-headers cors-allow-methods cors-allow-origin cors-enable cors-max-age "
        "cors-respond-to-options rate-limit-period rate-limit-requests rate-limit-size rate-limit-status-code "
        "rate-limit-whitelist request-redirect request-redirect-code"
    ),
    service_only=v.words("route-acl cookie-persistence cookie-persistence-no-dynamic"),
    values={
        "server-proto": v.one_of("h1", "h2", meant={"grpc": "h2", "http2": "h2"}),
        **v.for_each(
            _BOOLEAN, "server-ssl ssl-passthrough ssl-redirect check cors-enable standalone-backend"
        ),
        **v.for_each(_TIME, "timeout-server timeout-check check-interval"),
    },
    meanings={
        "server-ssl": "tls",
        "set-host": "host",
        "ssl-passthrough": "passthrough",
        "ssl-redirect": "redirect",
        "timeout-server": "read timeout",
        "allow-list": "allow list",
        "whitelist": "allow list",
        "deny-list": "deny list",
    },
    mistaken={
        "backend-protocol": "server-ssl",
        "secure-backends": "server-ssl",
        "upstream-vhost": "set-host",
    },
    elsewhere={
        "rewrite-target": r"Rewrites are set by path-rewrite, such as ^/api/?(.*) /\1.",
        **dict.fromkeys(
            ("timeout-connect", "timeout-tunnel", "timeout-client", "timeout-queue", "timeout-http-request"),
            "It can only be set in the controller's ConfigMap.",
        ),
    },
)

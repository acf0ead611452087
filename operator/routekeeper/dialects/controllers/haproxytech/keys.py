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
    service_only=v.words("route-acl"),
    values={
        "server-proto": v.one_of("h1", "h2", meant={"grpc": "h2", "http2": "h2"}),
        **v.for_each(
            _BOOLEAN, "server-ssl ssl-passthrough ssl-redirect check cors-enable standalone-backend"
        ),
        **v.for_each(_TIME, "timeout-server timeout-check check-interval"),
        "rate-limit-period": _TIME._replace(
            accepts=v.matching(r"\d+(ms|s|m|h|d)?"), otherwise="the limit cannot be set up"
        ),
        "rate-limit-size": v.Value("a number, with k, m or g after it or not", v.matching(r"\d+[kmg]?")),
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
        "blacklist": "deny list",
        "load-balance": "HAProxy balance",
    },
    mistaken={
        "backend-protocol": "server-ssl",
        "secure-backends": "server-ssl",
        "upstream-vhost": "set-host",
    },
    elsewhere={
        "rewrite-target": r"Rewrites are set by path-rewrite, such as ^/api/?(.*) /\1.",
        "secure-verify-ca-secret": "The CA is named by server-ca, as namespace/name of a Secret with the key tls.crt.",
        "secure-crt-secret": "The client certificate is named by server-crt, as namespace/name.",
        "secure-sni": "SNI is set in backend-config-snippet, with default-server sni str(NAME).",
        "headers": "Headers are set by request-set-header, and Host by set-host.",
        "limit-rps": "Rates are limited by rate-limit-requests.",
        **dict.fromkeys(
            ("affinity", "session-cookie-name"), "Sticky sessions are set by cookie-persistence."
        ),
        **dict.fromkeys(
            ("timeout-connect", "timeout-tunnel", "timeout-client", "timeout-queue", "timeout-http-request"),
            "It can only be set in the controller's ConfigMap.",
        ),
    },
)

"""The annotations of ingress-nginx."""

from routekeeper.dialects.contract import vocabulary as v
from routekeeper.dialects.controllers.ingress_nginx import DIALECT

PROTOCOL = v.one_of(
    *("HTTP", "HTTPS", "AUTO_HTTP", "GRPC", "GRPCS", "FCGI"),
    any_case=True,
    meant={"h1-ssl": "HTTPS", "ssl": "HTTPS", "tls": "HTTPS", "h1": "HTTP"},
)._replace(otherwise="plain HTTP is used")
ON_OFF = v.one_of("on", "off", meant={"true": "on", "yes": "on", "false": "off", "no": "off"})
SOURCE_RANGES = "allowlist-source-range whitelist-source-range denylist-source-range"

VOCABULARY = v.Vocabulary(
    DIALECT.annotation_prefixes,
    package=__package__,
    values={
        "backend-protocol": PROTOCOL,
        "affinity": v.one_of("cookie"),
        "auth-type": v.breaking(v.one_of("basic", "digest"), "the path answers 503"),
        **v.for_each(v.breaking(v.NETWORKS, "the path answers 503"), SOURCE_RANGES),
        **v.for_each(v.SIZE, "proxy-body-size client-body-buffer-size proxy-buffer-size"),
        **v.for_each(
            v.SECONDS,
            "proxy-connect-timeout proxy-read-timeout proxy-send-timeout proxy-next-upstream-timeout",
        ),
        **v.for_each(
            ON_OFF, "proxy-ssl-verify proxy-ssl-server-name proxy-buffering proxy-request-buffering"
        ),
        **v.for_each(
            v.BOOLEAN,
            "ssl-redirect force-ssl-redirect ssl-passthrough use-regex canary enable-cors service-upstream "
            "from-to-www-redirect enable-access-log cors-allow-credentials",
        ),
        **v.for_each(
            v.INTEGER,
            "canary-weight canary-weight-total limit-rps limit-rpm limit-connections proxy-ssl-verify-depth "
            "permanent-redirect-code proxy-next-upstream-tries",
        ),
    },
    meanings={
        "backend-protocol": "tls",
        "upstream-vhost": "host",
        "ssl-passthrough": "passthrough",
        "ssl-redirect": "redirect",
        "app-root": "app root",
        "proxy-body-size": "body size",
        "proxy-read-timeout": "read timeout",
        "proxy-connect-timeout": "connect timeout",
        "allowlist-source-range": "allow list",
        "whitelist-source-range": "allow list",
        "denylist-source-range": "deny list",
    },
    mistaken={
        "client-max-body-size": "proxy-body-size",
        "max-body-size": "proxy-body-size",
        "secure-backends": "backend-protocol",
        "cors-enable": "enable-cors",
    },
)

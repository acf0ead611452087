"""HAProxy Technologies' controller, in its external mode."""

from conformance.launchers.base import ADDRESS, CLIENTS, NAMESPACE, STRANGERS, Effect, Launcher
from routekeeper.lab import Authority, objects

# With the usual buffer, the public roots hold up the controller for 30 s a backend. docs/controllers.md says so.
_SETTINGS = {"nbthread": "1", "maxconn": "1000", "global-config-snippet": "tune.bufsize 393216"}
_CORS = {"cors-enable": "true"}
_LIMITED = {"rate-limit-requests": "1", "rate-limit-period": "1m"}


def _cors(value: str, header: str, shown: str = "") -> Effect:
    return Effect(value, header=(f"access-control-{header}", shown or value), beside=_CORS)


class HAProxyTech(Launcher):
    name = dialect = "haproxytech"
    needs = {
        "haproxy-ingress-controller": "the controller, from its image",
        "crds": "a folder with the YAML files of crs/definition in the same release",
        "haproxy": "the release of HAProxy that the controller's own is numbered after, such as 3.2",
    }
    version_commands = {
        "HAProxy Kubernetes Ingress Controller": ["haproxy-ingress-controller", "--version"],
        "HAProxy": ["haproxy", "-v"],
    }
    image = "haproxytech/kubernetes-ingress"
    class_name = "haproxy"
    class_controller = "haproxy.org/ingress-controller/haproxy"
    prefix = "haproxy.org/"
    overlaid = ("/tmp",)
    passthrough = {"ssl-passthrough": "true"}
    effects = {
        "allow-list": Effect(STRANGERS, 403),
        "deny-list": Effect(CLIENTS, 403),
        "rate-limit-requests": Effect("1", 403, requests=6),
        "rate-limit-period": Effect("2m", 403, beside={"rate-limit-requests": "2"}, requests=6, pause=3),
        "rate-limit-status-code": Effect("429", 429, beside=_LIMITED, requests=6),
        "cors-enable": Effect("true", header=("access-control-allow-origin", "*")),
        "cors-allow-origin": _cors("https://app.example.org", "allow-origin"),
        "cors-allow-methods": _cors("HEAD", "allow-methods"),
        "cors-allow-headers": _cors("X-Mine", "allow-headers"),
        "cors-allow-credentials": _cors("true", "allow-credentials"),
        "cors-max-age": _cors("77s", "max-age", "77"),
        "ssl-redirect-code": Effect("301", 301, scheme="http"),
        "ssl-redirect-port": Effect("9443", 302, ("location", ":9443"), scheme="http"),
    }
    unseen_keys = ("rate-limit-size",)
    lacks_sni_on_ingresses = True
    canaries = 2
    lowest_refusal = 404
    upstream_tls = (
        ({"server-ssl": "true"}, {}),
        ({"server-ssl": "on"}, {}),
        ({"server-ssl": "yes"}, {}),
        ({}, {"server-ssl": "true"}),
        ({"server-ssl": "true"}, {"server-ssl": "false"}),
        ({"server-ssl": "true", "server-proto": "h2"}, {}),
        ({"server-ca": "NAMESPACE/gone"}, {}),
        ({"server-ssl": "true", "server-ca": "NAMESPACE/gone"}, {}),
        ({"server-ssl": "true", "server-ca": "ca"}, {}),
        ({"backend-protocol": "h1-ssl"}, {}),
        ({}, {}),
    )
    other_keys = (
        {"timeout-server": "60s"},
        {"path-rewrite": r"^/app/?(.*) /\1"},
        {"set-host": "other.example.com"},
        {"cookie-persistence": "session"},
        {"load-balancee": "first"},
    )

    def prepare(self) -> list[str]:
        self.install_crds()
        published = {"type": "ExternalName", "externalName": ADDRESS}
        self.lab.apply(objects.manifest("v1", "Service", "published", spec=published), NAMESPACE)
        # As its chart does. Without any certificate, its HTTPS port speaks plain HTTP.
        self.lab.apply(Authority().tls_secret("default", "default.invalid"), NAMESPACE)
        return [
            "haproxy-ingress-controller",
            "--external",
            f"--ingress.class={self.class_name}",
            f"--program={self.programs / 'haproxy'}",
            f"--kubeconfig={self.lab.admin_kubeconfig}",
            f"--configmap={self.configure('haproxy', _SETTINGS)}",
            f"--publish-service={NAMESPACE}/published",
            f"--ipv4-bind-address={ADDRESS}",
            "--http-bind-port=80",
            "--https-bind-port=443",
            f"--default-ssl-certificate={NAMESPACE}/default",
            "--disable-ipv6",
            "--disable-quic",
            "--sync-period=500ms",
        ]


LAUNCHERS = (HAProxyTech,)

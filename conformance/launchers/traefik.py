"""Traefik, with each of the lab's three providers. The lab brings the program."""

from typing import ClassVar

from conformance.launchers.base import ADDRESS, STRANGERS, Effect, Launcher
from conformance.launchers.gateways import GatewayLauncher
from routekeeper.lab import programs, traefik


def _cors(value: str, header: str, shown: str = "", method: str = "OPTIONS") -> Effect:
    return Effect(
        value, 200, (f"access-control-{header}", shown or value), {"enable-cors": "true"}, method=method
    )


class _Traefik(Launcher):
    provider: ClassVar[traefik.Provider]
    needs = {}
    image = "traefik"
    handshake_failure = 500
    serves_every_host_over_https = True

    def versions(self) -> dict[str, str]:
        return {"Traefik": self._version(str(programs.program("traefik")), "version")}

    def prepare(self) -> list[str]:
        self.lab.install_crds(traefik.crds())
        kubeconfig, log = self.lab.admin_kubeconfig, self.scratch / "certificate.log"
        self.environment["KUBECONFIG"] = str(kubeconfig)
        return list(traefik.Traefik(self.class_name, self.provider, ADDRESS, kubeconfig, log, {}).command)


class TraefikIngress(_Traefik):
    name = dialect = class_name = "traefik"
    provider = "ingress"
    class_controller = "traefik.io/ingress-controller"
    prefix = "traefik.ingress.kubernetes.io/"
    effects = {"router.entrypoints": Effect("websecure", 404, scheme="http")}
    unseen_keys = tuple(f"router.observability.{each}" for each in ("accesslogs", "metrics", "tracing"))


class TraefikNginx(_Traefik):
    name = dialect = "traefik-nginx"
    provider = "nginx"
    class_name = "nginx"
    class_controller = "k8s.io/ingress-nginx"
    prefix = "nginx.ingress.kubernetes.io/"
    passthrough = {"ssl-passthrough": "true"}
    effects = {
        "allowlist-source-range": Effect(STRANGERS, 403),
        "whitelist-source-range": Effect(STRANGERS, 403),
        "proxy-body-size": Effect(
            "1k", 413, beside={"proxy-request-buffering": "on"}, method="POST", body=bytes(2000)
        ),
        "limit-rps": Effect("1", 429, requests=12),
        "limit-rpm": Effect("1", 429, requests=12),
        "limit-connections": Effect("1", 429, requests=6),
        "limit-burst-multiplier": Effect("20", beside={"limit-rpm": "1"}, requests=12),
        "enable-cors": Effect("true", header=("access-control-allow-origin", "*")),
        "cors-allow-origin": _cors("https://app.example.org", "allow-origin"),
        "cors-allow-methods": _cors("HEAD", "allow-methods"),
        "cors-allow-headers": _cors("X-Mine", "allow-headers"),
        "cors-allow-credentials": _cors("false", "allow-credentials", "absent"),
        "cors-expose-headers": _cors("X-Mine", "expose-headers", method="GET"),
        "cors-max-age": _cors("77", "max-age"),
    }
    unseen_keys = (
        *("proxy-buffering", "proxy-request-buffering", "proxy-buffer-size", "client-body-buffer-size"),
        *("proxy-connect-timeout", "proxy-send-timeout", "enable-access-log"),
    )

    def announce(self) -> None:
        self.lab.apply(traefik.ingress_class(self.class_name, self.provider))


class TraefikGateway(_Traefik, GatewayLauncher):
    name = "gateway"
    provider = "gateway"
    class_controller = "traefik.io/gateway-controller"
    negotiates_http2 = True


LAUNCHERS = (TraefikIngress, TraefikNginx, TraefikGateway)

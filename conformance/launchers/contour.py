"""Contour, and an Envoy that it configures."""

from conformance.launchers.base import ADDRESS, ENVOY_FLAGS, Launcher
from routekeeper.lab import objects
from routekeeper.lab.cluster import Object

_SETTINGS = "enableExternalNameService: true\n"


class Contour(Launcher):
    name = dialect = "contour"
    needs = {
        "contour": "the controller, from its image",
        "crds": "a folder with examples/contour/01-crds.yaml of the same release",
        "envoy": "the release of Envoy that Contour names",
    }
    version_commands = {"Contour": ["contour", "version"], "Envoy": ["envoy", "--version"]}
    image = "ghcr.io/projectcontour/contour"
    class_name = "contour"
    class_controller = "projectcontour.io/ingress-controller"
    prefix = "projectcontour.io/"
    refused_cases = {
        "test_certificates_are_checked_unless_told_otherwise": "rewritten Host as SNI",
        "test_host_sni_port_and_addresses": "rewritten Host as SNI",
    }
    serves_classless = True
    lacks_sni_on_ingresses = True
    upstream_tls = (
        ({}, {"upstream-protocol.tls": "443"}),
        ({}, {"upstream-protocol.tls": "tls"}),
        ({}, {"upstream-protocol.h2": "443"}),
        ({}, {"upstream-protocol.tls": "8443"}),
        ({"upstream-protocol.tls": "443"}, {}),
        ({}, {}),
    )
    other_keys = ({"response-timeout": "60"}, {"num-retries": "2"}, {"websocket-routes": "/"})

    def prepare(self) -> list[str]:
        self.install_crds()
        self.configure("contour", {"contour.yaml": _SETTINGS})
        settings, bootstrap = self.scratch / "contour.yaml", self.scratch / "envoy.json"
        settings.write_text(_SETTINGS)
        admin = f"--admin-address={self.scratch / 'admin.sock'}"
        self.run("contour", "bootstrap", str(bootstrap), admin)
        self.lab.spawn(
            "envoy", [self.programs / "envoy", "-c", bootstrap, "--service-cluster", "lab", *ENVOY_FLAGS]
        )
        return [
            "contour",
            "serve",
            f"--kubeconfig={self.lab.admin_kubeconfig}",
            f"--config-path={settings}",
            "--insecure",
            "--disable-leader-election",
            f"--ingress-status-address={ADDRESS}",
            f"--envoy-service-http-address={ADDRESS}",
            f"--envoy-service-https-address={ADDRESS}",
            "--envoy-service-http-port=80",
            "--envoy-service-https-port=443",
        ]

    def canary(self, host: str) -> list[Object]:
        spec = {"virtualhost": {"fqdn": host}, "routes": [{"services": [{"name": "canary", "port": 80}]}]}
        return [objects.manifest("projectcontour.io/v1", "HTTPProxy", "canary", spec=spec)]


LAUNCHERS = (Contour,)

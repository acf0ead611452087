"""Envoy Gateway. It asks for a Deployment of Envoy, and the launcher stands in for the cluster that would run it."""

import base64
import json
import re

import yaml

from conformance.launchers.base import ADDRESS, ENVOY_FLAGS, NAMESPACE
from conformance.launchers.gateways import GatewayLauncher
from routekeeper.lab import addresses, control_plane, eventually
from routekeeper.lab.cluster import Object
from routekeeper.lab.pod_network import PodNetwork

_OWNED = "app.kubernetes.io/managed-by=envoy-gateway"

_POD = "10.245.255.2"


class EnvoyGateway(GatewayLauncher):
    name = "envoy-gateway"
    needs = {
        "envoy-gateway": "the controller, from its image",
        "crds": "a folder with the YAML files under charts/gateway-helm/charts/crds/crds of the same release",
        "envoy": "the release of Envoy that Envoy Gateway names",
    }
    version_commands = {"Envoy Gateway": ["envoy-gateway", "version"], "Envoy": ["envoy", "--version"]}
    image = "envoyproxy/gateway"
    class_controller = "gateway.envoyproxy.io/gatewayclass-controller"
    canaries = 2
    negotiates_http2 = True

    def prepare(self) -> list[str]:
        self.install_crds()
        # It insists on port 8080 of every address, which the lab's Pods have.
        self.entrance = ["nsenter", f"--net={PodNetwork(_POD).path}"]
        kubeconfig = self.lab.kubeconfig(server=f"https://{addresses.API_SERVER}:{control_plane.PORT}")
        self.environment |= {
            "ENVOY_GATEWAY_NAMESPACE": NAMESPACE,
            "KUBECONFIG": str(kubeconfig),
        }
        self.run("envoy-gateway", "certgen", "--disable-topology-injector")
        self._unpack("Secret", "envoy-gateway", "certs")
        settings = {
            "apiVersion": "gateway.envoyproxy.io/v1alpha1",
            "kind": "EnvoyGateway",
            "gateway": {"controllerName": self.class_controller},
            "logging": {"level": {"default": "warn"}},
            "provider": {
                "type": "Kubernetes",
                "kubernetes": {
                    "leaderElection": {"disable": True},
                    "proxyTopologyInjector": {"disabled": True},
                },
            },
        }
        (self.scratch / "settings.yaml").write_text(json.dumps(settings))
        # Its certificates must be in /certs, so the scratch folder becomes its root.
        for name in ("programs", str(self.lab.folder).lstrip("/"), "tmp", "proc"):
            (self.scratch / name).mkdir(parents=True, exist_ok=True)
        self.steps = [
            ["mount", "--bind", str(self.programs), f"{self.scratch}/programs"],
            ["mount", "--bind", str(self.lab.folder), f"{self.scratch}{self.lab.folder}"],
            ["mount", "--bind", "/proc", f"{self.scratch}/proc"],
        ]
        return [
            "unshare",
            f"--root={self.scratch}",
            "/programs/envoy-gateway",
            "server",
            "-c",
            "/settings.yaml",
        ]

    def start_proxy(self) -> None:
        lab = self.lab
        (deployment,) = eventually(
            lambda: lab.list("Deployment", NAMESPACE, _OWNED), "Envoy's Deployment", 120
        )
        (service,) = eventually(lambda: lab.list("Service", NAMESPACE, _OWNED), "Envoy's Service")
        name, arguments = (
            deployment["metadata"]["name"],
            deployment["spec"]["template"]["spec"]["containers"][0]["args"],
        )
        self._unpack("Secret", "envoy", "envoy/certs")
        self._unpack("ConfigMap", name, "envoy/sds")
        text = arguments[arguments.index("--config-yaml") + 1]
        bootstrap = yaml.safe_load(self._relocated(re.sub(r"\$\(\w+\)", "lab", text)))
        for port in service["spec"]["ports"]:
            if port["port"] != port["targetPort"]:
                _add_relay(bootstrap["static_resources"], port["port"], port["targetPort"])
        (self.scratch / "envoy.json").write_text(json.dumps(bootstrap))
        lab.dns.set(f"envoy-gateway.{NAMESPACE}.svc.cluster.local", _POD)
        identity = arguments[arguments.index("--service-cluster") :][:2]
        envoy = [self.programs / "envoy", "-c", self.scratch / "envoy.json", *identity, *ENVOY_FLAGS]
        trusting = 'mount --bind "$0" /etc/ssl/certs/ca-certificates.crt && exec "$@"'
        lab.spawn("envoy", ["unshare", "--mount", "sh", "-c", trusting, self.roots, *map(str, envoy)])
        running = dict.fromkeys(("replicas", "readyReplicas", "availableReplicas"), 1)
        lab.patch("Deployment", name, NAMESPACE, {"status": running}, subresource="status")
        published = {"loadBalancer": {"ingress": [{"ip": ADDRESS}]}}
        lab.patch("Service", name, NAMESPACE, {"status": published}, subresource="status")

    def _unpack(self, kind: str, name: str, folder: str) -> None:
        (self.scratch / folder).mkdir(parents=True)
        for key, value in self.lab.get(kind, name, NAMESPACE)["data"].items():
            text = base64.b64decode(value).decode() if kind == "Secret" else self._relocated(value)
            (self.scratch / folder / key).write_text(text)

    def _relocated(self, text: str) -> str:
        return re.sub(r"(?<![\w/])/(sds|certs)/", rf"{self.scratch}/envoy/\1/", text)


def _add_relay(resources: Object, port: int, target: int) -> None:
    """Does the work of the Service, which leads a low port to one that Envoy may open."""
    name = f"relay-{port}"
    proxy = {"@type": "type.googleapis.com/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy"}
    relay = {
        "name": "envoy.filters.network.tcp_proxy",
        "typed_config": proxy | {"stat_prefix": name, "cluster": name},
    }
    own, onward = (
        {"address": {"socket_address": {"address": ADDRESS, "port_value": each}}} for each in (port, target)
    )
    resources.setdefault("listeners", []).append(
        {"name": name, **own, "filter_chains": [{"filters": [relay]}]}
    )
    endpoints = {"cluster_name": name, "endpoints": [{"lb_endpoints": [{"endpoint": onward}]}]}
    resources["clusters"].append({"name": name, "load_assignment": endpoints})


LAUNCHERS = (EnvoyGateway,)

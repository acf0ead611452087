"""ingress-nginx, with its admission webhook. It insists on a Pod of its own and on fixed paths."""

import dataclasses
import shutil

from conformance.launchers.base import ADDRESS, NAMESPACE, Launcher
from conformance.launchers.traefik import TraefikNginx
from routekeeper.lab import addresses, authority, forwarding, objects, sandbox
from routekeeper.lab.cluster import Object

# It would take ports 80 and 443 of every address, where the lab's servers have them too.
_HTTP_PORT, _TLS_PORT, _WEBHOOK_PORT = 9080, 9443, 9444
_SETTINGS = {
    "worker-processes": "1",
    "worker-shutdown-timeout": "5s",
    "disable-access-log": "true",
    "disable-ipv6": "true",
    # Rules to one address would share connections, and so their TLS. docs/controllers.md says so.
    "upstream-keepalive-requests": "1",
}


class IngressNginx(Launcher):
    name = dialect = "ingress-nginx"
    needs = {
        "nginx-ingress-controller": "the controller, from its image",
        "rootfs": "the folder of that name in the same release",
        "nginx": "NGINX with the patches and modules of that release's image",
        "lib": "a folder with the libraries that NGINX needs, and under lua/ the image's Lua libraries",
    }
    version_commands = {"ingress-nginx": ["nginx-ingress-controller", "--version"], "NGINX": ["nginx", "-v"]}
    image = "ingress-nginx/controller"
    class_name = "nginx"
    class_controller = TraefikNginx.class_controller
    prefix = TraefikNginx.prefix
    overlaid = ("/etc", "/run", "/tmp", "/var")
    passthrough = TraefikNginx.passthrough
    handshake_failure = 502
    serves_every_host_over_https = True
    lacks_sni_on_ingresses = True
    pause_between_changes = 1.1  # Its Lua dates changes in whole seconds.
    canaries = 2
    effects = {
        key: dataclasses.replace(
            each, status={429: 503}.get(each.status, 204 if each.method == "OPTIONS" else each.status)
        )
        for key, each in TraefikNginx.effects.items()
    }
    unseen_keys = TraefikNginx.unseen_keys
    refused_cases = {
        "test_http2_and_grpc": "HTTP/2",
        "test_passthrough_shows_the_upstreams_own_certificate": "cluster address|exact hosts",
    }
    upstream_tls = (
        ({"backend-protocol": "HTTPS"}, {}),
        ({"backend-protocol": "https"}, {}),
        ({"backend-protocol": "HTTP"}, {}),
        ({"secure-backends": "true"}, {}),
        ({}, {"backend-protocol": "HTTPS"}),
        ({}, {}),
    )
    other_keys = (
        {"proxy-read-timeout": "60"},
        {"proxy-body-size": "5m"},
        {"ssl-redirect": "false"},
        {"canary": "true"},
    )
    matching_keys = ({"use-regex": "true"},)

    def prepare(self) -> list[str]:
        self._forwarded: set[tuple[str, int]] = set()
        self._places: set[tuple[str, str]] = set()
        sandbox.add_address(addresses.SERVICES.replace(".0/", ".1/"))
        self.lab.pod("controller", NAMESPACE, {"app": "controller"})
        for usual, own in ((80, _HTTP_PORT), (443, _TLS_PORT)):
            self.lab.servers.run(forwarding.forward(ADDRESS, usual, (ADDRESS, own)))
        self._lay_out_files()
        lua = self.programs / "lib/lua"
        self.environment |= {
            "POD_NAME": "controller",
            "NGINX_BINARY": str(self.programs / "nginx"),
            "LUA_PATH": f"{lua}/?.lua;;",
            "LUA_CPATH": f"{lua}/?.so;;",
        }
        return [
            "nginx-ingress-controller",
            f"--kubeconfig={self.lab.admin_kubeconfig}",
            f"--configmap={self.configure('nginx', _SETTINGS | {'bind-address': f'{ADDRESS},127.0.0.1'})}",
            f"--publish-status-address={ADDRESS}",
            "--status-update-interval=5",
            "--enable-ssl-passthrough",
            f"--http-port={_HTTP_PORT}",
            f"--https-port={_TLS_PORT}",
            "--sync-rate-limit=4",
            f"--validating-webhook={ADDRESS}:{_WEBHOOK_PORT}",
            "--validating-webhook-certificate=/etc/webhook/tls.crt",
            "--validating-webhook-key=/etc/webhook/tls.key",
        ]

    def _lay_out_files(self) -> None:
        shutil.copytree(self.programs / "rootfs/etc", self.scratch / "etc")
        for folder in (
            "etc/webhook",
            "etc/ingress-controller/telemetry",
            "tmp/nginx",
            "var/lib/nginx",
            "var/log/nginx",
        ):
            (self.scratch / folder).mkdir(parents=True)
        (self.scratch / "etc/nginx/mime.types").touch()
        (self.scratch / "etc/resolv.conf").write_text(f"nameserver {addresses.DNS}\n")
        for name, text in zip(
            ("tls.crt", "tls.key"), authority.pem_pair(self.lab.ca.issue(ADDRESS)), strict=True
        ):
            (self.scratch / "etc/webhook" / name).write_text(text)

    def start_proxy(self) -> None:
        """The webhook judges only what routekeeper writes, as the suite's own Ingresses are broken on purpose."""
        hook = {
            "name": "validate.nginx.ingress.kubernetes.io",
            "clientConfig": {
                "url": f"https://{ADDRESS}:{_WEBHOOK_PORT}/networking/v1/ingresses",
                "caBundle": authority.encode(self.lab.ca.pem),
            },
            "rules": [
                {
                    "apiGroups": ["*"],
                    "apiVersions": ["v1"],
                    "operations": ["CREATE", "UPDATE"],
                    "resources": ["ingresses"],
                }
            ],
            "objectSelector": {"matchExpressions": [{"key": "routekeeper.io/route", "operator": "Exists"}]},
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        kind = "ValidatingWebhookConfiguration"
        self.lab.apply(objects.manifest("admissionregistration.k8s.io/v1", kind, self.name, webhooks=[hook]))

    def follow_cluster(self) -> None:
        """It passes TLS through to a Service's own address, so the launcher does the work of kube-proxy."""
        services = {
            (each["metadata"]["namespace"], each["metadata"]["name"]): each
            for each in self.lab.list("Service")
        }
        for part in self.lab.list("EndpointSlice"):
            owner = part["metadata"]["namespace"], part["metadata"]["labels"]["kubernetes.io/service-name"]
            if owner[0] == "default" or owner not in services or not part.get("endpoints"):
                continue
            spec = services[owner]["spec"]
            place = spec.get("clusterIP"), spec["ports"][0]["port"]
            if place[0] not in (None, "None") and place not in self._forwarded and part.get("ports"):
                self._forwarded.add(place)
                target = part["endpoints"][0]["addresses"][0], part["ports"][0]["port"]
                self.lab.servers.run(forwarding.forward(*place, target))

    def in_own_kind(self, ingress: Object) -> list[Object]:
        """A canary with a rule that has no paths would crash it, and its webhook lets only one type hold a `*`."""
        for rule in ingress["spec"].get("rules", ()):
            if "http" not in rule:
                (ingress["metadata"].get("annotations") or {}).pop(f"{self.prefix}canary", None)
            for path in rule.get("http", {}).get("paths", ()):
                path["pathType"] = "ImplementationSpecific" if "*" in path["path"] else path["pathType"]
        return [ingress]

    def tame(self, ingress: Object) -> None:
        """A location that is there twice stops every reload. The webhook would have refused such a path."""
        for rule in ingress["spec"]["rules"]:
            for path in rule["http"]["paths"]:
                while (place := (rule.get("host", ""), path["path"].rstrip("/"))) in self._places:
                    path["path"] = f"{place[1]}/a"
                self._places.add(place)


LAUNCHERS = (IngressNginx,)

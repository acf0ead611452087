"""F5 NGINX Ingress Controller, open-source edition. It insists on in-cluster credentials and on fixed paths."""

from urllib.parse import urlsplit

from conformance.launchers.base import ADDRESS, NAMESPACE, Launcher
from routekeeper.lab import objects
from routekeeper.lab.cluster import Object

_TEMPLATES = ("nginx.tmpl", "nginx.ingress.tmpl", "nginx.virtualserver.tmpl", "nginx.transportserver.tmpl")
_TLS_PORT = 9443
_SETTINGS = {
    "worker-processes": "1",
    "worker-shutdown-timeout": "5s",
    "http2": "true",
    "access-log-off": "true",
    "external-status-address": ADDRESS,
    # It listens on every address, where the lab's servers have ports 80 and 443 too. So it shares the first,
    # and is passed the connections of the second.
    "http-snippets": "server { listen 80 reuseport; server_name unused.invalid; }",
    "stream-snippets": f"server {{ listen {ADDRESS}:443; proxy_pass {ADDRESS}:{_TLS_PORT}; }}",
}


class F5(Launcher):
    name = dialect = "f5-nginx"
    needs = {
        "nginx-ingress": "the controller, from its image",
        **dict.fromkeys(_TEMPLATES, "from the root of its image"),
        "njs": "the folder /etc/nginx/njs of its image",
        "crds": "a folder with config/crd/bases/k8s.nginx.org_*.yaml of the same release",
        "nginx": "NGINX 1.26 or later",
        "modules": "a folder with ngx_http_js_module.so, and ngx_stream_module.so unless that is built in",
    }
    version_commands = {
        "F5 NGINX Ingress Controller": ["nginx-ingress", "-version"],
        "NGINX": ["nginx", "-v"],
    }
    image = "nginx/nginx-ingress"
    class_name = "nginx"
    class_controller = "nginx.org/ingress-controller"
    prefix = "nginx.org/"
    overlaid = ("/etc", "/run", "/usr", "/var")
    handshake_failure = 502
    serves_external_names = False
    canaries = 2
    refused_cases = {
        "test_http2_and_grpc": "only for gRPC",
        "test_passthrough_shows_the_upstreams_own_certificate": "named hosts",
        "test_other_peoples_paths_on_the_host_keep_their_traffic": "gives a whole host|Host is taken",
    }
    upstream_tls = (({}, {}),)
    other_keys = (
        {"path-regex": "case_sensitive"},
        {"path-regex": "true"},
        {"proxy-read-timeout": "60"},
        {"proxy-read-timeout": "soon"},
        {"client-max-body-size": "5m"},
        {"client-max-body-size": "5mb"},
        {"ssl-services": "other"},
        {"server-snippets": "add_header X-Mark 1;"},
        {"mergeable-ingress-type": "minion"},
    )
    matching_keys = (
        {"path-regex": "case_sensitive"},
        {"path-regex": "case_insensitive"},
        {"path-regex": "exact"},
    )

    def prepare(self) -> list[str]:
        self.install_crds()
        self._lay_out_files()
        self._add_pod()
        server = urlsplit(self.lab.server)
        self.environment |= {
            "KUBERNETES_SERVICE_HOST": str(server.hostname),
            "KUBERNETES_SERVICE_PORT": str(server.port),
            "POD_NAME": "controller",
        }
        stream = [f"load_module {each};" for each in self.programs.glob("modules/ngx_stream_module.so")]
        settings = _SETTINGS | {"main-snippets": "\n".join(["user root;", *stream])}
        return [
            "nginx-ingress",
            "-enable-telemetry-reporting=false",
            f"-nginx-configmaps={self.configure('nginx-config', settings)}",
            "-enable-leader-election=false",
            "-report-ingress-status",
            "-enable-tls-passthrough",
            f"-tls-passthrough-port={_TLS_PORT}",
            "-nginx-status=false",
            "-ready-status=false",
            "-disable-ipv6",
        ]

    def _add_pod(self) -> None:
        """The controller reads its own Pod, and crashes unless that has an owner."""
        labels = {"app": "controller"}
        template = {
            "metadata": {"labels": labels},
            "spec": {"containers": [{"name": "main", "image": self.image}]},
        }
        spec = {"selector": {"matchLabels": labels}, "template": template}
        owner = self.lab.create(
            objects.manifest("apps/v1", "ReplicaSet", "controller-1", spec=spec), NAMESPACE
        )
        reference = {
            "apiVersion": "apps/v1",
            "kind": "ReplicaSet",
            "name": "controller-1",
            "uid": owner["metadata"]["uid"],
        }
        self.lab.pod("controller", NAMESPACE, labels)
        self.lab.patch("Pod", "controller", NAMESPACE, {"metadata": {"ownerReferences": [reference]}})

    def _lay_out_files(self) -> None:
        account = "run/secrets/kubernetes.io/serviceaccount"
        folders = (
            "etc/nginx/conf.d",
            "etc/nginx/stream-conf.d",
            "etc/nginx/secrets",
            "usr/sbin",
            "usr/share/nginx",
        )
        for folder in (*folders, account, "var/lib/nginx", "var/log/nginx", "var/cache/nginx"):
            (self.scratch / folder).mkdir(parents=True)
        for link in ("usr/sbin/nginx", "etc/nginx/njs", "etc/nginx/modules", "usr/share/nginx/modules"):
            (self.scratch / link).symlink_to(self.programs / link.rpartition("/")[2])
        (self.scratch / "etc/nginx/mime.types").touch()
        (self.scratch / account / "token").write_text(self.lab.control_plane.tokens["system"])
        self.lab.control_plane.ca.write(self.scratch / account / "ca.crt")

    def tame(self, ingress: Object) -> None:
        for rule in ingress["spec"]["rules"]:
            distinct = {(each["path"], each["pathType"] == "Exact"): each for each in rule["http"]["paths"]}
            rule["http"]["paths"] = list(distinct.values())

    def canary(self, host: str) -> list[Object]:
        spec = {
            "host": host,
            "upstreams": [{"name": "canary", "service": "canary", "port": 80}],
            "routes": [{"path": "/", "action": {"pass": "canary"}}],
        }
        return [objects.manifest("k8s.nginx.org/v1", "VirtualServer", "canary", spec=spec)]


LAUNCHERS = (F5,)

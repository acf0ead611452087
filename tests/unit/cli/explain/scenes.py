from pathlib import Path

from routekeeper.lab import objects
from routekeeper.manifests.dump import dump_all

NGINX = "nginx.ingress.kubernetes.io/"


def ingress(name, path="/", path_type="Prefix", host="shop.test", annotations=None, class_name="c"):
    """Its backend is the Service of the same name."""
    body = objects.ingress(name, host, name, 80, class_name, path, annotations)
    body["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = path_type
    return body


def backend(name):
    pod = {"containers": [{"name": "app", "image": "app", "ports": [{"containerPort": 80}]}]}
    service = {"type": "NodePort", "selector": {"app": name}, "ports": [{"port": 80}]}
    return [
        objects.manifest("v1", "Service", name, spec=service),
        objects.manifest("v1", "Pod", name, {"labels": {"app": name}}, spec=pod),
    ]


def explain(cli, url, dialect, *bodies, missing=(), output="json"):
    names = [body["metadata"]["name"] for body in bodies if body["kind"] == "Ingress"]
    backends = [each for name in names if name not in missing for each in backend(name)]
    own_class = objects.ingress_class("c", "example.com/controller")
    Path("all.yaml").write_text(dump_all([*bodies, *backends, own_class]))
    stated = ["--controller", f"c={dialect}"] if dialect else []
    return cli("explain", url, "-f", "all.yaml", "--complete", "-o", output, *stated)


def service(result):
    return result.json["backend"] and result.json["backend"]["service"]


def failed(result):
    return [hop["kind"] for hop in result.json["hops"] if hop["state"] == "failed"]


SPECIFIC = "ImplementationSpecific"
ROOT = ingress("root")
WILD = ingress("wild", host="*.test")
REWRITE = ingress("other", "/old", SPECIFIC, annotations={f"{NGINX}rewrite-target": "/"})


ALB, KONG, HAPROXY = "alb.ingress.kubernetes.io/", "konghq.com/", "haproxy-ingress.github.io/"
BOTH = '[{"HTTP": 80}, {"HTTPS": 443}]'


def keyed(prefix, name="web", path="/", host="shop.test", **settings):
    annotations = {prefix + key.replace("_", "-"): value for key, value in settings.items()}
    return ingress(name, path, host=host, annotations=annotations)


def rivals(result):
    return [each["service"] for each in result.json["rivals"]]


def redirects(result):
    return [hop["title"].partition(";")[0] for hop in result.json["hops"] if hop["kind"] == "redirect"]


WWW = keyed(NGINX, from_to_www_redirect="true")
AWAY = "https://example.org"

"""Ingresses and their surroundings, for the tests of `import`."""

from routekeeper.lab import Authority, objects

HOST = "shop.example.com"
PARTNER = "api.partner.com"
CA = Authority().pem
PREFIXES = {
    "ingress-nginx": "nginx.ingress.kubernetes.io/",
    "traefik-nginx": "nginx.ingress.kubernetes.io/",
    "haproxy-ingress": "haproxy-ingress.github.io/",
    "haproxytech": "haproxy.org/",
    "traefik": "traefik.ingress.kubernetes.io/",
    "kong": "konghq.com/",
    "contour": "projectcontour.io/",
    "f5-nginx": "nginx.org/",
    "alb": "alb.ingress.kubernetes.io/",
}


def keyed(dialect, names):
    return {name if "/" in name else PREFIXES[dialect] + name: value for name, value in (names or {}).items()}


def ingress(annotations=None, path="/", dialect="ingress-nginx", name="shop", service="partner", **spec):
    body = objects.ingress(name, HOST, service, 443, "edge", path, keyed(dialect, annotations))
    if set(path) & set("(*$["):
        body["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "ImplementationSpecific"
    body["spec"] |= spec
    return body


def service(name="partner", annotations=None, **spec):
    spec = spec or {"type": "ExternalName", "externalName": PARTNER}
    metadata = {"annotations": annotations or {}}
    return objects.manifest("v1", "Service", name, metadata, spec={"ports": [{"port": 443}]} | spec)


def middleware(name, **spec):
    return objects.manifest("traefik.io/v1alpha1", "Middleware", name, spec=spec)


def using(*names):
    return {"router.middlewares": ",".join(f"default-{name}@kubernetescrd" for name in names)}

"""Writes stored.yaml and metrics.yaml with the routekeeper that this Python imports. See ../test_upgrade.py."""

import re
from pathlib import Path

import yaml

from routekeeper.lab import Lab, condition, eventually, objects
from tests.e2e.upgrade.scene import LEGACY_ADDRESS, PLANES, Scene, host, series, with_strings

CHILD_KINDS = """Secret ConfigMap Service EndpointSlice ServersTransport Middleware BackendTLSPolicy Ingress
    IngressRouteTCP HTTPRoute TLSRoute"""


def routes(plane, ca):
    on_gateway = plane == "gateway"
    place = (
        {"parentRefs": [{"namespace": "lab", "name": "gateway"}]}
        if on_gateway
        else {"ingressClassName": plane}
    )
    api = {"service": {"name": "api", "port": 80}}
    specs = {
        "shop": {
            "tls": {} if on_gateway else {"secretName": "shop-tls"},
            "rules": [
                {"external": {"url": "https://partner.upgrade.test/v2", "tls": {"caBundle": ca}}},
                api | {"path": "/api", "stripPrefix": True},
                {"path": "/health", "pathType": "Exact", "service": {"name": "api", "port": "http"}},
            ],
        },
        "wildcard": {
            "hosts": [f"*.{host(plane, 'wildcard')}"],
            "rules": [{"external": {"url": f"http://{LEGACY_ADDRESS}"}}],
        },
        "passthrough": {
            "tls": {"mode": "Passthrough"},
            "rules": [{"external": {"url": "https://origin.upgrade.test"}}],
        },
        "fenced": {
            "rules": [
                {"external": {"url": "http://plain.upgrade.test"}},
                {"path": "/private", "service": {"name": "absent", "port": 80}},
            ]
        },
    }
    for name, spec in specs.items():
        yield objects.external_route(f"{plane}-{name}", **{"hosts": [host(plane, name)]} | place | spec)


def build(scene):
    lab, namespace = scene.lab, scene.namespace
    for plane in PLANES:
        lab.apply(routes(plane, lab.ca.pem), namespace)
    scene.add_service("web", "store")
    opt_in = {"routekeeper.io/repair": "safe"}
    lab.apply(objects.ingress("repaired", "repaired.example.test", "web", annotations=opt_in), namespace)
    lab.apply(objects.ingress("sound", "sound.example.test", "api", ingress_class="nginx"), namespace)
    lab.apply(objects.ingress("broken", "broken.example.test", "absent"), namespace)

    def report():
        return lab.get("IngressReport", "repaired", namespace)["status"]

    eventually(lambda: report()["backends"])
    lab.delete("Service", "web", namespace)
    scene.add_service("store", "store")
    eventually(lambda: report()["repairs"][0]["state"] == "Applied")
    lab.wait_for("IngressReport", "repaired", namespace)
    scene.until_serving()
    eventually(lambda: all(map(is_settled, lab.list("ExternalRoute", namespace))), "the routes to settle")


def is_settled(route):
    is_ready = condition(route, "Ready")["status"] == str("fenced" not in route["metadata"]["name"])
    return is_ready and all(each["reason"] != "ProbePending" for each in route["status"]["conditions"])


def stored(scene):
    """Owners first. What Kubernetes derives from these, such as a selector's EndpointSlices, is left out."""
    lab, namespace = scene.lab, scene.namespace
    ingresses = lab.list("Ingress", namespace, "!routekeeper.io/route")
    owners = [*lab.list("ExternalRoute", namespace), *ingresses]
    children = [
        each
        for kind in CHILD_KINDS.split()
        for each in lab.list(kind, namespace, "routekeeper.io/route")
        if each["metadata"]["ownerReferences"][0]["kind"] == "ExternalRoute"
    ]
    values = scene.values(owners)

    def blanked(text):
        for name, value in values.items():
            text = re.sub(rf"{re.escape(value)}(?!\d)", f"${{{name}}}", text)
        return text

    groups = {"owners": owners, "owned": [*children, *lab.list("IngressReport", namespace)]}
    return with_strings({name: list(map(restorable, group)) for name, group in groups.items()}, blanked)


def restorable(body):
    """Without what only an API server may set. Of managedFields, who wrote each part is kept."""
    metadata = body["metadata"]
    for key in ("uid", "resourceVersion", "creationTimestamp"):
        del metadata[key]
    managers = {}
    for entry in metadata.pop("managedFields"):
        managers.setdefault(entry.get("subresource", "object"), entry["manager"])
    if body["kind"] == "Service" and body["spec"].get("clusterIP", "None") != "None":
        del body["spec"]["clusterIP"], body["spec"]["clusterIPs"]
    return body | {"managers": managers}


def write(name, data):
    text = yaml.safe_dump(data, default_flow_style=None, width=240)
    Path(__file__).with_name(name).write_text(f"# Recorded from the release. See ../test_upgrade.py.\n{text}")


def main():
    with Lab() as lab:
        scene = Scene(lab, lab.namespace("recorded"))
        with lab.operator("--repair-grace", "1s") as operator:
            build(scene)
            write("stored.yaml", stored(scene))
            # Only the series that an operator has without building or repairing anything.
            operator.restart()
            eventually(lambda: operator.metrics("routekeeper_certificate_expiry_timestamp_seconds"))
            eventually(lambda: operator.metrics("routekeeper_findings"))
            write("metrics.yaml", series(operator))


if __name__ == "__main__":
    main()

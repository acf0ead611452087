"""Holds the verdict on seeded random HTTPRoutes, and explain's answer, against real Traefik."""

import os
import random

import pytest

from routekeeper.cluster import parse
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.diagnosis import engine
from routekeeper.dialects import registry
from routekeeper.explain import tracing
from routekeeper.lab import eventually, objects
from routekeeper.routing.route import Request
from tests.unit.diagnosis import clusters
from tests.unit.diagnosis.rules.gateway_api.scenes import EVERYONE, GROUP, HTTP, HTTPS, at, filtered, grant

SEED = int(os.environ.get("ROUTEKEEPER_SEED", "3"))
ROUTES = int(os.environ.get("ROUTEKEEPER_ROUTES", "70"))
BACKENDS = ("one", "two", "three", "four")
READ = ("Gateway", "HTTPRoute", "ReferenceGrant", "Service", "EndpointSlice", "Pod", "Secret")
ON_THE_LABS = {"name": "gateway", "namespace": "lab"}


def manifest(kind, name, **spec):
    return objects.manifest(f"{GROUP}/v1", kind, name, spec=spec)


@pytest.fixture(scope="module")
def far(lab):
    """Another namespace, with Gateways and Services."""
    name = lab.namespace("far")
    yield name
    lab.empty_namespace(name)


@pytest.fixture(scope="module")
def home(lab, module_namespace):
    assert lab.gateway.running
    for name in BACKENDS:
        lab.backend(name, module_namespace)
    return module_namespace


def serve(lab, namespace, routes):
    """Traefik has read them all once it serves the one that came last."""
    name = f"after-{routes[-1]['metadata']['name']}"
    rule = at("/") | {"backendRefs": [{"name": "one", "port": 80}]}
    last = manifest("HTTPRoute", name, parentRefs=[ON_THE_LABS], hostnames=[f"{name}.test"], rules=[rule])
    lab.apply([*routes, last], namespace)
    lab.gateway.expect(f"{name}.test")


def snapshots(lab, *namespaces):
    """The cluster, and the same objects as files, in which no status gives the answer away."""
    bodies = [(kind, body) for kind in READ for each in (*namespaces, "lab") for body in lab.list(kind, each)]
    bodies += [(kind, body) for kind in ("GatewayClass", "Namespace") for body in lab.list(kind, None)]
    views = [parse.parse(registry.KINDS[kind], body) for kind, body in bodies]
    install = registry.parse_manifest(clusters.install("traefik:v3.7.1", *lab.gateway.command[1:]))
    return Snapshot(views, live=True), Snapshot([*views, install])


def surroundings(lab, home, far):
    def gateway(name, listener):
        return manifest("Gateway", name, gatewayClassName="traefik", listeners=[listener])

    def selecting(namespace):
        selector = {"matchLabels": {"kubernetes.io/metadata.name": namespace}}
        return HTTP | {"allowedRoutes": {"namespaces": {"from": "Selector", "selector": selector}}}

    def service(name, **port):
        spec = {
            "selector": {"app": "one"},
            "ports": [{"name": "http", "port": 80, "targetPort": 8080} | port],
        }
        return objects.manifest("v1", "Service", name, spec=spec)

    def certified(name):
        return (
            HTTPS | EVERYONE | {"tls": {"certificateRefs": [{"group": "", "kind": "Secret", "name": name}]}}
        )

    only_grpc = {"namespaces": {"from": "All"}, "kinds": [{"group": GROUP, "kind": "GRPCRoute"}]}
    consent = grant(far, from_namespace=home, name="granted")
    elsewhere = [
        lab.ca.tls_secret("certificate", "*.example.com"),
        gateway("closed", HTTP),
        gateway("selects-home", selecting(home)),
        gateway("selects-another", selecting("another")),
        gateway("only-grpc", HTTP | {"allowedRoutes": only_grpc}),
        gateway("wildcard", HTTP | EVERYONE | {"hostname": "*.com"}),
        gateway("other-host", HTTP | EVERYONE | {"hostname": "*.example.org"}),
        gateway("wrong-port", HTTP | EVERYONE | {"port": 8000}),
        gateway("certified", certified("certificate")),
        gateway("uncertified", certified("gone")),
        manifest("Gateway", "classless", gatewayClassName="gone", listeners=[HTTP | EVERYONE]),
        consent | {"metadata": {"name": "granted"}},
    ]
    lab.apply(elsewhere, far)
    for name in ("granted", "ungranted"):
        lab.backend(name, far)
    outside = {"type": "ExternalName", "externalName": lab.upstream(tls=False).name, "ports": [{"port": 80}]}
    nearby = [
        gateway("own", HTTP),
        objects.manifest("v1", "Service", "outside", spec=outside),
        service("h2c", appProtocol="kubernetes.io/h2c"),
        service("grpc", appProtocol="grpc"),
        service("https", port=443),
        service("plain-443", port=443, appProtocol="http"),
        service("no-target", targetPort="admin"),
    ]
    lab.apply(nearby, home)


def pick(dice, usual, others):
    return dice.choice(others) if dice.random() < 0.45 else usual


def random_route(dice, name, far):
    """A route, and the scheme to ask it over."""
    far_gateways = "closed selects-home selects-another only-grpc wildcard other-host wrong-port classless"
    parents = [
        *(({"name": each, "namespace": far}, "http") for each in far_gateways.split()),
        *(({"name": each, "namespace": far}, "https") for each in ("certified", "uncertified")),
        *((ON_THE_LABS | {"sectionName": each}, "https") for each in ("https", "websecure", "passthrough")),
        *((ON_THE_LABS | {"port": each}, "http") for each in (80, 8080)),
        *(({"name": each}, "http") for each in ("own", "gateway")),
    ]
    one, gone = {"name": "one", "port": 80}, {"name": "gone", "port": 80}
    backends = [
        *([{"name": each, "port": 80}] for each in ("gone", "outside", "h2c", "grpc", "no-target")),
        *([{"name": each, "port": 443}] for each in ("https", "plain-443")),
        *([{"name": each, "port": 80, "namespace": far}] for each in ("granted", "ungranted")),
        *([one | each] for each in ({"port": 8080}, {"weight": 0}, {"group": "v1", "kind": "Service"})),
        [one, gone],
        [one, gone | {"weight": 0}],
        [one, {"name": "two", "port": 80}],
        [],
    ]
    extras = [
        filtered("RequestHeaderModifier", set=[{"name": "a", "value": "b"}]),
        filtered("URLRewrite", path={"type": "ReplaceFullPath", "replaceFullPath": "/"}),
        filtered("RequestMirror", backendRef=one),
        filtered("ExtensionRef", group="traefik.io", kind="Middleware", name="gone"),
        filtered("RequestRedirect", path={"type": "ReplaceFullPath", "replaceFullPath": "/app/x"})
        | {"backendRefs": []},
        {"timeouts": {"request": "5s"}},
        *(at(*each) for each in (("/app/",), ("/app/*",), ("/app/x", "Exact"))),
        *(at(each, "RegularExpression") for each in ("/app/.*", "/(app", "/(?!admin)")),
    ]
    parent, scheme = pick(dice, (ON_THE_LABS, "http"), parents)
    rule = at("/app") | {"backendRefs": pick(dice, [one], backends)} | pick(dice, {}, extras)
    return manifest(
        "HTTPRoute", name, parentRefs=[parent], hostnames=[f"{name}.example.com"], rules=[rule]
    ), scheme


def test_there_is_an_error_if_and_only_if_a_request_fails(lab, home, far):
    surroundings(lab, home, far)
    dice = random.Random(SEED)
    drawn = [random_route(dice, f"random{number}", far) for number in range(ROUTES)]
    serve(lab, home, [route for route, _ in drawn])

    def agree():
        seen, codes, disagreements = snapshots(lab, home, far), [], []
        for route, scheme in drawn:
            [host] = route["spec"]["hostnames"]
            # Two requests, as two backends take turns.
            answers = [
                lab.gateway.get(host, "/app/x", scheme=scheme)
                for _ in route["spec"]["rules"][0]["backendRefs"] or [1]
            ]
            fails = any(each.status != 200 for each in answers)
            explained = tracing.explain(seen[0], Request(scheme, host, "/app/x"))
            for snapshot in seen:
                view = snapshot.resource(registry.KINDS["HTTPRoute"], home, route["metadata"]["name"])
                errors = [each.code for each in engine.diagnose(snapshot, view) if each.severity == "error"]
                if fails != bool(errors) or fails != (explained.state == "failed"):
                    said = f"{errors}, {explained.state} (live: {snapshot.live})"
                    disagreements.append(f"{[each.status for each in answers]} but {said}: {route['spec']}")
            codes += errors[:1]
        assert not disagreements, f"seed {SEED}:\n" + "\n".join(disagreements)
        return codes

    codes = eventually(agree, timeout=30)
    assert ROUTES / 5 < len(codes) < ROUTES * 4 / 5
    assert len(set(codes)) >= 10


def test_explain_names_the_backend_that_answers(lab, home):
    dice, domain = random.Random(SEED), f"{home}.test"
    hosts = [f"{each}.{domain}" for each in ("a", "b", "x.a", "*", "*.a")]
    paths = ["/", "/api", "/api/", "/api/v1", "/apiary", "/static"]
    matches = [
        *(at(each) for each in paths),
        *(at(each, "Exact") for each in paths[1:4]),
        *(at(each, "RegularExpression") for each in ("/v[0-9]", "^/static/.+[.]css$")),
        *(at("/api", method=each) for each in ("GET", "POST")),
        at("/", headers=[{"name": "a", "value": "b"}]),
    ]

    def route(number):
        rules = [
            each | {"backendRefs": [{"name": dice.choice(BACKENDS), "port": 80}]}
            for each in dice.sample(matches, dice.randint(1, 3))
        ]
        parent = ON_THE_LABS | dice.choice([{}, {}, {"sectionName": "http"}, {"sectionName": "https"}])
        named = dice.sample(hosts, dice.randint(1, 2))
        return manifest("HTTPRoute", f"rival{number}", parentRefs=[parent], hostnames=named, rules=rules)

    serve(lab, home, [route(number) for number in range(10)])
    snapshot, _ = snapshots(lab, home)
    asked = [
        Request(scheme, host.replace("*", "any"), path)
        for scheme in ("http", "https")
        for host in hosts
        for path in (*paths, "/api/v1/x", "/static/a.css")
    ]
    named, explain = 0, tracing.explainer(snapshot)
    for request in asked:
        answer = lab.gateway.get(request.host, request.path, scheme=request.scheme)
        explained = explain(request)
        answering = answer.headers.get("x-upstream")
        if answering != (explained.backend and explained.backend.service):
            # Between equal priorities, Traefik's order is not defined.
            notes = " ".join(note for hop in explained.hops for note in hop.notes)
            assert "may take the request instead." in notes, (SEED, request, answering)
            assert answering in [each.service for each in explained.rivals], (SEED, request)
        else:
            named += bool(answering)
    assert named > len(asked) / 3

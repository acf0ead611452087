"""Holds what is said of seeded random IngressRoutes against what real Traefik does with them."""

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

SEED = int(os.environ.get("ROUTEKEEPER_SEED", "3"))
SCALE = int(os.environ.get("ROUTEKEEPER_SCALE", "1"))
READ = ("IngressRoute", "TraefikService", "Middleware", "ServersTransport", "Service", "EndpointSlice", "Pod")
BACKENDS = ("one", "two", "three")
PATHS = ("/", "/app", "/app/", "/app/x", "/apple", "/b.png")

# Each of these is meant to take GET /app/x on the host.
MATCHES = [
    "Host(`HOST`)",
    'Host("HOST") && PathPrefix("/app")',
    "host(`HOST`) &&\n  Path(`/app/x`)\n",
    "Host(`HOST`)\n  && Path(`/app/x`)",
    "Host(`HOST`) && PathRegexp(`^/app/[a-z]$`)",
    "Host(`HOST`) && PathRegexp(`^/(?!admin)`)",
    'Host(`HOST`) && PathRegexp("^/app\\/x")',
    "Host(`HOST`) && PathRegexp(`(/app`)",
    "Host(`HOST`) && !(PathPrefix(`/admin`) || Method(`POST`))",
    "Host(`HOST`, `www.HOST`)",
    "Host(`HOST`,)",
    "HostHeader(`HOST`)",
    "Host(`HOST`) && Host(`www.HOST`)",
    "Host(`HOST`) || Host(`www.HOST`)",
    "Host(`HOST:80`)",
    "Host(`HOST.`)",
    "Host('HOST')",
    "Host(`HOST`) & Path(`/app/x`)",
    "HostRegexp(`^HOST$`)",
    "HostRegexp(`{name:HOST}`)",
    "Host(`HOST`) && Path(`/app/{id}`)",
    "Host(`HOST`) && PathPrefix(`/app/*`)",
    "Host(`HOST`) && PathPrefix(`app`)",
    "Host(`HOST`) && PathPrefix(`/b`, `/app`)",
    "Host(`HOST`) && PathPrefix(`/b`) && PathPrefix(`/app`)",
]


def custom(kind, name, **spec):
    return objects.manifest("traefik.io/v1alpha1", kind, name, spec=spec)


def to(name, **fields):
    return {"name": name, "port": 80} | fields


def via(name):
    return {"name": name, "kind": "TraefikService"}


@pytest.fixture(scope="module")
def scene(lab, module_namespace):
    """The names of the Services by those of the servers that answer for them."""
    names = {lab.backend(name, module_namespace).name: name for name in BACKENDS}
    empty = {"selector": {"app": "none"}, "ports": [{"name": "http", "port": 80}]}
    outside = {"type": "ExternalName", "externalName": lab.upstream(tls=False).name}
    lab.apply(
        [
            objects.manifest("v1", "Service", "empty", spec=empty),
            objects.manifest("v1", "Service", "outside", spec=outside),
            custom("Middleware", "mark.ed", headers={"customRequestHeaders": {"X-Mark": "1"}}),
            custom("Middleware", "chain", chain={"middlewares": [{"name": "mark.ed"}]}),
            custom("Middleware", "torn", chain={"middlewares": [{"name": "gone"}]}),
            custom("ServersTransport", "trusting", insecureSkipVerify=True),
            custom("TraefikService", "split", weighted={"services": [to("two"), to("one", weight=0)]}),
            custom("TraefikService", "nested", mirroring=via("split") | {"mirrors": [to("one", percent=10)]}),
            custom("TraefikService", "half", weighted={"services": [to("one"), to("gone")]}),
            custom("TraefikService", "blind", mirroring=to("one") | {"mirrors": [to("gone")]}),
            custom("TraefikService", "loop", weighted={"services": [via("loop")]}),
        ],
        module_namespace,
    )
    return names


def load(lab, namespace, routes, last):
    """Returns once Traefik serves them all, which it does when it serves one that came after them."""
    rule = {"match": f"Host(`{last}.{namespace}.test`)", "services": [to("one")]}
    lab.apply(routes, namespace)
    lab.apply(custom("IngressRoute", last, routes=[rule]), namespace)
    lab.traefik.expect(f"{last}.{namespace}.test")
    views = [parse.parse(registry.KINDS[kind], body) for kind in READ for body in lab.list(kind, namespace)]
    install = clusters.install("traefik:v3.7.1", *lab.traefik.command[1:])
    return Snapshot([*views, registry.parse_manifest(install)], live=True)


def meant_to_work(rng, namespace, name):
    def usually(usual, *others):
        return usual if rng.random() < 0.8 else rng.choice(others)

    service = usually(
        to("one"), to("gone"), to("empty"), to("outside"), to("one", namespace="default"), {"name": "one"}
    )
    service |= usually(
        {}, *({"port": each} for each in ("http", "80", 8080)), {"scheme": "http"}, {"scheme": "ftp"}
    )
    service |= usually({}, {"serversTransport": "trusting"}, {"serversTransport": "gone"}, {"weight": 0})
    by_kind = [[via(each)] for each in ("split", "nested", "half", "blind", "loop", "gone")]
    several = [[to("one"), to("two")], [to("one"), to("gone", weight=0)], [{"name": "noop@internal"}], []]
    middlewares = [{"name": each} for each in ("mark.ed", "mark-ed", "chain", "torn", "gone")]
    middlewares += [{"name": f"{namespace}-chain@kubernetescrd"}, {"name": "chain", "namespace": "default"}]
    rule = {
        "match": rng.choice(MATCHES if rng.random() < 0.5 else MATCHES[:2]).replace(
            "HOST", f"{name}.{namespace}.test"
        ),
        "services": usually([service], *by_kind, *several),
        "middlewares": usually([], *([each] for each in middlewares)),
    } | usually({}, {"kind": "Rule"}, {"syntax": "v2"})
    if rule.get("syntax") and "HostRegexp" in rule["match"]:
        del rule["syntax"]
    spec = usually({}, *({"entryPoints": each} for each in (["web"], ["web", "nowhere"], ["nowhere"])))
    spec |= usually({}, {}, {"ingressClassName": "traefik"}, {"ingressClassName": "other"})
    return custom("IngressRoute", name, routes=[rule], **spec)


def test_there_is_an_error_if_and_only_if_the_request_fails(lab, module_namespace, scene):
    rng, namespace = random.Random(SEED), module_namespace
    routes = [meant_to_work(rng, namespace, f"r{number}") for number in range(120 * SCALE)]
    snapshot, codes = load(lab, namespace, routes, "last"), {}
    for name in (body["metadata"]["name"] for body in routes):
        found = engine.diagnose(snapshot, snapshot.resource(registry.KINDS["IngressRoute"], namespace, name))
        codes[name] = [each.code for each in found if each.severity == "error"]

    def agree():
        statuses = {name: lab.traefik.get(f"{name}.{namespace}.test", "/app/x").status for name in codes}
        wrong = [
            f"{statuses[name]} but {codes[name]}: {body['spec']}"
            for name, body in zip(codes, routes, strict=True)
            if (statuses[name] != 200) != bool(codes[name])
        ]
        assert not wrong, f"seed {SEED}:\n" + "\n".join(wrong)
        return True

    eventually(agree, timeout=20)
    broken = [found[0] for found in codes.values() if found]
    assert len(routes) / 5 < len(broken) < len(routes) * 4 / 5
    assert len(set(broken)) >= 9


def competing(rng, host):
    def test():
        return rng.choice(
            [
                f"PathPrefix(`{rng.choice(PATHS)}`)",
                f"PathPrefix(`{rng.choice(PATHS)}`)",
                f"Path(`{rng.choice(PATHS)}`)",
                f"!PathPrefix(`{rng.choice(PATHS[1:])}`)",
                rng.choice(
                    [
                        "PathRegexp(`png$`)",
                        "Method(`GET`)",
                        "Header(`X-A`, `b`)",
                        "!Query(`a`, `b`)",
                        "Bad(`a`)",
                    ]
                ),
            ]
        )

    on_host = rng.choice(
        [f"Host(`{host}`)"] * 3 + [f"HostRegexp(`^{host}$`)", f"Host(`*.{host.partition('.')[2]}`)"]
    )
    match = rng.choice(
        [on_host, f"{on_host} && {test()}", f"{on_host} && ({test()} {rng.choice(['||', '&&'])} {test()})"]
    )
    service = rng.choice([*map(to, BACKENDS * 2), to("gone"), to("empty"), via("nested")])
    return {"match": match, "services": [service]} | rng.choice([{}, {}, {"priority": rng.randrange(1, 150)}])


def test_explain_names_the_backend_that_answers(lab, module_namespace, scene):
    rng, namespace = random.Random(SEED), module_namespace
    hosts = [f"www.h{number}.{namespace}.test" for number in range(20 * SCALE)]
    routes = [
        custom(
            "IngressRoute",
            f"h{number}-{side}",
            routes=[competing(rng, host) for _ in range(rng.randint(1, 3))],
        )
        for number, host in enumerate(hosts)
        for side in "ab"
    ]
    snapshot, answered, wrong = load(lab, namespace, routes, "later"), [], []
    explain = tracing.explainer(snapshot)
    for request in (Request("http", host, path) for host in hosts for path in PATHS):
        said = explain(request)
        actual = scene.get(lab.traefik.get(request.host, request.path).headers.get("x-upstream"))
        expected = said.backend.service if said.backend else None
        is_tie = any("may take the request instead." in note for hop in said.hops for note in hop.notes)
        if actual != expected and not (is_tie and actual in {each.service for each in said.rivals}):
            own = [each["spec"] for each in routes if request.host.partition(".")[2] in str(each)]
            wrong.append(f"{request}: {actual} answers, not {expected}: {own}")
        falls_through = any("falls through" in note for hop in said.hops for note in hop.notes)
        if not (is_tie or falls_through) and (said.state == "failed") != (actual is None):
            wrong.append(f"{request}: {actual} answers, but {said.to_json()['hops']}")
        answered.append(actual)
    assert not wrong, f"seed {SEED}:\n" + "\n".join(wrong[:5])
    assert set(answered) == {*BACKENDS, None}

"""`explain` is held against real Traefik: both say which backend gets each of many seeded requests."""

import json
import random

import pytest

from routekeeper.cli import sources
from routekeeper.explain import tracing, urls
from routekeeper.lab import eventually, objects
from tests.e2e import routes, warm_start

BACKENDS = [f"b{number}" for number in range(5)]
SEGMENTS = ["api", "apiary", "API", "v1", "a", "static.files"]
TRAEFIK = "traefik.ingress.kubernetes.io/router."
NGINX = "nginx.ingress.kubernetes.io/"


@pytest.fixture(scope="module")
def home(lab, module_namespace):
    for name in BACKENDS:
        lab.backend(name, module_namespace)
    return module_namespace


def backend(name):
    return {"service": {"name": name, "port": {"number": 80}}}


def random_path(rng, most):
    return "/" + "/".join(rng.choices(SEGMENTS, k=rng.randint(0, most))) if most else "/"


def random_annotations(rng, class_name):
    if class_name == "nginx":
        usual = [{}] * 8
        return rng.choice([*usual, {f"{NGINX}use-regex": "true"}, {f"{NGINX}canary": "true"}])
    return rng.choice(
        [
            *[{}] * 6,
            {f"{TRAEFIK}priority": str(rng.randint(1, 80))},
            {f"{TRAEFIK}pathmatcher": rng.choice(["Path", "PathRegexp"])},
            {f"{TRAEFIK}tls": "true"},
            {f"{TRAEFIK}entrypoints": rng.choice(["web", "websecure"])},
            {f"{TRAEFIK}misspelt": "true"},
        ]
    )


def random_ingress(rng, name, class_name, domain):
    rules = []
    for _ in range(rng.randint(1, 2)):
        host = rng.choice([domain, f"a.{domain}", f"shop.{domain}", f"*.{domain}", f"*.a.{domain}"])
        paths = []
        for _ in range(rng.randint(1, 3)):
            path = random_path(rng, 2).rstrip("/") + rng.choice(["", "", "/"]) or "/"
            path_type = rng.choice(["Prefix", "Prefix", "Exact", "ImplementationSpecific"])
            service = rng.choice([*BACKENDS * 2, "missing"])
            paths.append({"path": path, "pathType": path_type, "backend": backend(service)})
        rules.append({"host": host, "http": {"paths": paths}})
    spec = {"ingressClassName": class_name, "rules": rules}
    if rng.random() < 0.15:
        spec["defaultBackend"] = backend(rng.choice(BACKENDS))
    metadata = {"annotations": random_annotations(rng, class_name)}
    return objects.manifest("networking.k8s.io/v1", "Ingress", name, metadata, spec=spec)


def catch_alls(class_name):
    hostless = objects.ingress("hostless", "", "b0", ingress_class=class_name, path="/v1/static.files")
    spec = {"ingressClassName": class_name, "defaultBackend": backend("b1")}
    return [hostless, objects.manifest("networking.k8s.io/v1", "Ingress", "default", spec=spec)]


@pytest.mark.parametrize("class_name", ["traefik", "nginx"])
def test_explain_agrees_with_traefik(lab, home, class_name):
    plane, rng = getattr(lab, class_name), random.Random(class_name)
    domains = [f"site{number}.test" for number in range(10)]
    ingresses = [random_ingress(rng, f"r{n}", class_name, domains[n % len(domains)]) for n in range(40)]
    ingresses += [*catch_alls(class_name), objects.ingress("last", "last.test", "b2", 80, class_name)]
    lab.apply(ingresses, home)
    try:
        plane.expect("last.test", upstream="b2")
        snapshot = (
            sources.read(kubeconfig=str(lab.admin_kubeconfig), all_namespaces=True).environments[0].snapshot
        )
        disagreements, decided, answers = [], 0, set()
        tell = tracing.explainer(snapshot, class_name=class_name)
        for _ in range(400):
            host = rng.choice(["", "", "a.", "shop.", "SHOP.", "x.", "x.a.", "x.y."]) + rng.choice(domains)
            path = random_path(rng, 3) + rng.choice(["", "", "/", "x", "?q=/api", "/../%61pi"])
            scheme = rng.choice(["http", "http", "http", "https"])
            told = tell(urls.parse(f"{scheme}://{host}{path}"))
            response = plane.get(host, path, scheme=scheme)
            got = response.headers.get("x-upstream") or {404: None, 503: "missing"}[response.status]
            allowed = [target and target.service for target in (told.backend, *told.rivals)]
            decided += len(allowed) == 1
            answers.add(got)
            if got not in allowed:
                disagreements.append(
                    (scheme, host, path, got, allowed, told.entry and told.entry.ingress.name)
                )
        assert not disagreements, "\n".join(map(str, disagreements))
        assert decided > 300
        assert answers >= set(BACKENDS)
    finally:
        for ingress in ingresses:
            lab.delete("Ingress", ingress["metadata"]["name"], home)
        plane.expect("last.test", status=404)


def explain(lab, *arguments):
    done = warm_start.run("explain", *arguments, "-o", "json", env=lab.environment())
    assert done.stderr == ""
    return done.returncode, json.loads(done.stdout)


def test_the_failing_hop_is_marked_on_a_cluster(lab, namespace):
    server = lab.backend("web", namespace)
    lab.apply(objects.ingress("web", "hops.test", "web", ingress_class="nginx"), namespace)
    lab.nginx.expect("hops.test")
    code, told = explain(lab, "http://hops.test/cart")
    assert (code, told["backend"]) == (0, {"namespace": namespace, "service": "web", "port": 80})
    assert [hop["kind"] for hop in told["hops"]] == ["class", "controller", "rule", "service", "endpoints"]
    assert f"{server.address}:8080" in told["hops"][-1]["title"]

    lab.set_ready("web", namespace, False)
    lab.nginx.expect("hops.test", status=503)
    code, told = explain(lab, "http://hops.test/cart")
    assert (code, [hop["kind"] for hop in told["hops"] if hop["state"] == "failed"]) == (1, ["endpoints"])


def test_probe_sends_the_request_and_names_the_cause(lab, namespace):
    lab.backend("web", namespace)
    partner = lab.upstream()
    outside = {"type": "ExternalName", "externalName": partner.name, "ports": [{"port": 80}]}
    lab.traefik.expect("probed.test", status=404)
    lab.apply(
        [
            objects.manifest("v1", "Service", "partner", spec=outside),
            objects.ingress("loops", "probed.test", "partner", path="/partner"),
            objects.ingress("web", "probed.test", "web"),
        ],
        namespace,
    )
    lab.traefik.expect("probed.test", upstream="web")
    lab.traefik.expect("probed.test", "/partner", status=301)
    eventually(lambda: all(each["status"]["loadBalancer"] for each in lab.list("Ingress", namespace)))

    code, told = explain(lab, "http://probed.test/cart", "--probe")
    assert (code, told["hops"][-1]["kind"], told["hops"][-1]["state"]) == (0, "probe", "ok")

    code, told = explain(lab, "http://probed.test/partner", "--probe")
    failed = [hop["title"] for hop in told["hops"] if hop["state"] == "failed"]
    assert (code, failed[-1]) == (1, "Probe through the controller: RedirectLoop")


def test_probe_follows_routes_on_a_gateway(lab, namespace, start_operator):
    pod, partner = lab.backend("web", namespace), lab.upstream()
    lab.apply(routes.http_route("web", "theirs.example.com", "web"), namespace)
    assert lab.gateway
    start_operator("--no-probe", "--namespace", namespace, "--namespace", "lab")
    rules = [{"external": routes.external(lab, partner)}]
    routes.apply_route(lab, namespace, None, rules, hosts=["ours.example.com"], parentRefs=routes.ON_GATEWAY)

    def probed(url):
        code, told = explain(lab, url, "--probe")
        return code, [hop["title"] for hop in told["hops"] if hop["kind"] == "probe"]

    lab.gateway.expect("theirs.example.com")
    lab.gateway.expect("ours.example.com")
    assert probed("http://theirs.example.com/") == (0, ["Probe through the controller: Served"])
    pod.stop()
    partner.stop()
    assert probed("https://theirs.example.com/") == (1, ["Probe through the controller: BadGateway"])
    code, hops = probed("http://ours.example.com/")
    assert (code, hops[1:]) == (
        1,
        ["Probe of the backend: ConnectionRefused", "Probe through the controller: BadGateway"],
    )


def test_a_generated_route_is_followed_with_rights_to_one_namespace(lab, namespace, start_operator):
    partner, plane = lab.upstream(), lab.traefik
    lab.backend("own", namespace)
    rules = [
        {"external": {"url": partner.url, "tls": {"caBundle": lab.ca.pem}}},
        {"path": "/api", "service": {"name": "own", "port": 80}},
        {"path": "/api", "pathType": "Exact", "service": {"name": "gone", "port": 80}},
    ]
    start_operator("--no-probe", "--namespace", namespace)
    route = objects.external_route("shop", ingressClassName="traefik", hosts=["route.test"], rules=rules)
    lab.apply(route, namespace)
    lab.wait_for("ExternalRoute", "shop", namespace, "Ready", "False", "ServiceNotFound")
    binding = objects.cluster_role_binding("tenant", "cluster-admin", namespace, "tenant")
    lab.apply(
        [objects.manifest("v1", "ServiceAccount", "tenant"), binding | {"kind": "RoleBinding"}], namespace
    )
    tenant = ["--kubeconfig", lab.kubeconfig(account=f"{namespace}/tenant", namespace=namespace)]

    plane.expect("route.test", "/api/x", upstream="own")
    assert explain(lab, "route.test/api/x", *tenant)[1]["backend"]["service"] == "own"
    plane.expect("route.test", "/apiary", upstream=partner.name)
    code, told = explain(lab, "route.test/apiary", *tenant)
    assert (code, told["hops"][-1]["title"]) == (0, f"Upstream {partner.name}:443")
    assert plane.get("route.test", "/api").status >= 400
    code, told = explain(lab, "route.test/api", *tenant)
    assert (code, next(hop["kind"] for hop in told["hops"] if hop["state"] == "failed")) == (1, "route")


def test_gateway_routes_agree_with_traefik(lab, home):
    def route(name, host, *rules):
        rules = [
            {"matches": [{"path": {"type": kind, "value": path}}], "backendRefs": [{"name": to, "port": 80}]}
            for kind, path, to in rules
        ]
        spec = {"parentRefs": [{"name": "gateway", "namespace": "lab"}], "hostnames": [host], "rules": rules}
        return objects.manifest("gateway.networking.k8s.io/v1", "HTTPRoute", name, spec=spec)

    plane = lab.gateway
    own = [("PathPrefix", "/", "b0"), ("PathPrefix", "/api", "b1"), ("Exact", "/api", "b2")]
    lab.apply(
        [route("own", "a.gw.test", *own), route("wild", "*.gw.test", ("PathPrefix", "/v1", "b3"))], home
    )
    plane.expect("x.gw.test", "/v1", upstream="b3")
    snapshot = (
        sources.read(kubeconfig=str(lab.admin_kubeconfig), all_namespaces=True).environments[0].snapshot
    )
    for host in ("a.gw.test", "x.gw.test", "gw.test"):
        for path in ("/", "/api", "/api/", "/apiary", "/v1/x"):
            told = tracing.explain(snapshot, urls.parse(host + path)).backend
            assert (told and told.service) == plane.get(host, path).headers.get("x-upstream"), (host, path)

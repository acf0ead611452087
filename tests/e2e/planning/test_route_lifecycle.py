"""Children over a route's life: restored, pruned, kept, and never at the cost of someone else's objects."""

import pytest

from routekeeper.lab import condition, consistently, eventually, objects
from tests.e2e import routes
from tests.e2e.routes import children, external, only_child

HAPROXY = "haproxy-lifecycle"
PREFIX = "haproxy-ingress.github.io/"
PARTNER = {"external": {"url": "http://partner.example.net"}}
OPERATOR_FLAGS = ("--upstream-deny", "*.forbidden.example.net")


@pytest.fixture(scope="module", autouse=True)
def haproxy_class(lab, operator):
    lab.dns.set("partner.example.net", lab.address())
    lab.apply(objects.ingress_class(HAPROXY, "haproxy-ingress.github.io/controller"))
    yield
    lab.delete("IngressClass", HAPROXY)


def name_of(body):
    return body["metadata"]["name"]


def event_reasons(lab, namespace):
    return {event["reason"] for event in lab.list("Event", namespace)}


def test_deleted_children_come_back_and_traffic_with_them(lab, namespace):
    partner = lab.upstream()
    host = routes.host_of(namespace)
    routes.apply_route(lab, namespace, "traefik", [{"external": external(lab, partner)}])
    lab.traefik.expect(host)
    for kind in ("Service", "Ingress", "Middleware", "ServersTransport"):
        before = only_child(lab, namespace, kind)
        lab.delete(kind, name_of(before), namespace)
        after = eventually(lambda kind=kind, before=before: lab.get(kind, name_of(before), namespace))
        assert after["metadata"]["uid"] != before["metadata"]["uid"]
        assert after["spec"] == before["spec"]
    lab.traefik.expect(host)
    eventually(lambda: {"Ready", "ChildrenUpdated"} <= event_reasons(lab, namespace))


def test_edits_are_undone_but_other_tools_notes_stay(lab, namespace):
    routes.apply_route(lab, namespace, HAPROXY, [PARTNER])
    service, ingress = only_child(lab, namespace, "Service"), only_child(lab, namespace, "Ingress")
    tampering = {
        f"{PREFIX}headers": "Host: evil",
        f"{PREFIX}auth-url": "http://x",
        "example.com/note": "mine",
    }
    patch = {"metadata": {"annotations": tampering, "labels": None}, "spec": {"tls": [{"secretName": "x"}]}}
    lab.patch("Ingress", name_of(ingress), namespace, patch)
    lab.patch("Service", name_of(service), namespace, {"spec": {"externalName": "evil.example.net"}})

    def restored():
        now = only_child(lab, namespace, "Ingress") if children(lab, namespace, "Ingress") else {}
        assert now["metadata"]["annotations"] == ingress["metadata"]["annotations"] | {
            "example.com/note": "mine"
        }
        return (
            now["spec"] == ingress["spec"]
            and only_child(lab, namespace, "Service")["spec"] == service["spec"]
        )

    eventually(restored)


def test_a_rule_can_move_between_a_name_and_an_address(lab, namespace):
    first, second = (lab.upstream(tls=False, strict=False, port=port) for port in (80, 8081))
    host = routes.host_of(namespace)
    for server, url in ((first, first.url), (second, f"http://{second.address}:8081"), (first, first.url)):
        routes.apply_route(lab, namespace, "traefik", [{"external": {"url": url}}])
        lab.traefik.expect(host, upstream=server.name)
    assert not children(lab, namespace, "EndpointSlice")


def test_reordering_writes_no_child_and_removal_prunes(lab, namespace, operator):
    rules = [PARTNER | {"path": path} for path in ("/a", "/b", "/c")]
    routes.apply_route(lab, namespace, HAPROXY, rules)
    before = len(operator.writes(namespace))
    routes.apply_route(lab, namespace, HAPROXY, rules[::-1])
    assert {write.resource for write in operator.writes(namespace)[before:]} <= {"externalroutes"}
    route = routes.apply_route(lab, namespace, HAPROXY, rules[:1])
    left = [only_child(lab, namespace, kind) for kind in ("Ingress", "Service")]
    assert route["status"]["children"] == [{"kind": each["kind"], "name": name_of(each)} for each in left]


def test_deleting_a_route_takes_its_children_and_series_without_a_write(lab, namespace, operator):
    routes.apply_route(lab, namespace, HAPROXY, [PARTNER])
    series = {"kind": "ExternalRoute", "namespace": namespace, "type": "Ready", "status": "True"}
    eventually(lambda: operator.metric("routekeeper_route_condition", **series) == 1)
    lab.delete("ExternalRoute", "shop", namespace, propagationPolicy="Foreground")
    eventually(lambda: not lab.find("ExternalRoute", "shop", namespace), timeout=90)
    assert not lab.list("Ingress", namespace) + lab.list("Service", namespace)
    eventually(lambda: not operator.metrics("routekeeper_route_condition", namespace=namespace))
    assert len([write for write in operator.writes(namespace) if write.verb == "create"]) == 2


def test_a_refused_edit_keeps_serving_but_loses_removed_hosts(lab, namespace):
    partner = lab.upstream()
    kept, dropped = (f"{part}.{routes.host_of(namespace)}" for part in ("a", "b"))
    rule = {"external": external(lab, partner)}
    routes.apply_route(lab, namespace, "nginx", [rule], hosts=[kept, dropped])
    lab.nginx.expect(dropped)
    routes.apply_route(
        lab, namespace, "nginx", [rule | {"timeout": "1500ms"}], hosts=[kept], reason="Unsupported"
    )
    lab.nginx.expect(dropped, status=404)
    assert lab.nginx.get(kept).status == 200


def test_a_name_clash_leaves_the_other_object_alone(lab, namespace):
    routes.apply_route(lab, namespace, HAPROXY, [PARTNER])
    name = name_of(only_child(lab, namespace, "Service"))
    lab.delete("ExternalRoute", "shop", namespace)
    lab.delete_all("Ingress", namespace)
    lab.delete("Service", name, namespace)
    eventually(lambda: not lab.list("Service", namespace) and not lab.list("Ingress", namespace))
    metadata = {"labels": {routes.LABEL: "shop"}}
    theirs = lab.create(
        objects.manifest("v1", "Service", name, metadata, spec={"ports": [{"port": 1}]}), namespace
    )

    route = routes.apply_route(lab, namespace, HAPROXY, [PARTNER], reason="NameTaken")
    assert name in condition(route, "Programmed")["message"]
    assert not lab.list("Ingress", namespace)
    assert lab.get("Service", name, namespace) == theirs
    lab.delete("Service", name, namespace)
    routes.wait_for(lab, namespace, "Ready")


def test_foreign_objects_keep_their_finalizers_and_gain_nothing(lab, namespace, operator):
    metadata = {"finalizers": ["kopf.zalando.org/KopfFinalizerMarker"]}
    service = objects.manifest("v1", "Service", "api", metadata, spec={"ports": [{"port": 80}]})
    ingress = objects.ingress("theirs", f"other.{routes.host_of(namespace)}", "api", 80, HAPROXY)
    ingress["metadata"] |= metadata
    created = [lab.create(each, namespace) for each in (service, ingress)]
    routes.apply_route(lab, namespace, HAPROXY, [{"service": {"name": "api", "port": 80}}])
    consistently(lambda: all(lab.get(each["kind"], name_of(each), namespace) == each for each in created))
    for each in created:
        lab.delete(each["kind"], name_of(each), namespace)
    consistently(lambda: all(lab.find(each["kind"], name_of(each), namespace) for each in created))
    for each in created:
        lab.patch(each["kind"], name_of(each), namespace, {"metadata": {"finalizers": None}})


def test_the_holder_keeps_a_path_and_the_next_gets_it_when_it_is_free(lab, namespace):
    host = routes.host_of(namespace)
    lab.apply(objects.ingress("theirs", host, "web", 80, HAPROXY), namespace)
    route = routes.apply_route(lab, namespace, HAPROXY, [PARTNER], reason="RouteConflict")
    assert f"Ingress/{namespace}/theirs" in condition(route, "Accepted")["message"]
    routes.apply_route(lab, namespace, HAPROXY, [PARTNER], name="waiting", reason="RouteConflict")
    lab.delete("Ingress", "theirs", namespace)
    routes.wait_for(lab, namespace, "Ready")
    assert not children(lab, namespace, "Ingress", "waiting")
    lab.delete("ExternalRoute", "shop", namespace)
    routes.wait_for(lab, namespace, "Ready", "waiting")


def test_the_default_class_is_pinned(lab, namespace):
    def set_default(name, value):
        annotations = {"ingressclass.kubernetes.io/is-default-class": value}
        lab.apply(objects.ingress_class(name, "haproxy.org/ingress-controller", annotations))

    try:
        routes.apply_route(lab, namespace, None, [PARTNER], reason="ClassNotFound")
        set_default("first-default", "true")
        routes.wait_for(lab, namespace, "Ready")
        set_default("first-default", "false")
        set_default("second-default", "true")
        other = routes.apply_route(lab, namespace, None, [PARTNER | {"path": "/x"}], name="other")
        assert other["status"]["ingressClassName"] == "second-default"
        route = routes.apply_route(lab, namespace, None, [PARTNER | {"timeout": "5s"}])
        assert route["status"]["ingressClassName"] == "first-default"
        assert only_child(lab, namespace, "Ingress")["spec"]["ingressClassName"] == "first-default"
    finally:
        lab.delete("IngressClass", "first-default")
        lab.delete("IngressClass", "second-default")


def test_a_name_is_followed_and_withdrawn_only_by_policy(lab, namespace):
    name = f"{namespace}.example.net"
    pod = lab.pod("db", namespace, {"app": "db"})

    def mark():
        return only_child(lab, namespace, "Service")["metadata"]["annotations"]["routekeeper.io/addresses"]

    lab.dns.set(name, lab.address())
    routes.apply_route(lab, namespace, HAPROXY, [{"external": {"url": f"http://{name}"}}])
    first = mark()
    lab.dns.set(name, lab.address())
    second = eventually(lambda: mark() != first and mark())
    lab.dns.remove(name)
    consistently(lambda: mark() == second, duration=3)

    lab.dns.set(name, pod.address)
    route = routes.wait_for(lab, namespace, "UpstreamDenied")
    assert pod.address in condition(route, "Accepted")["message"]
    assert not children(lab, namespace, "Service") + children(lab, namespace, "Ingress")
    lab.dns.set(name, lab.address())
    routes.wait_for(lab, namespace, "Ready")


def test_a_missing_service_gets_a_fence_until_it_is_there(lab, namespace):
    def api_backend():
        paths = [each["spec"]["rules"][0]["http"]["paths"][0] for each in children(lab, namespace, "Ingress")]
        return next(path["backend"]["service"]["name"] for path in paths if path["path"] == "/api")

    rules = [PARTNER, {"path": "/api", "service": {"name": "api", "port": "web"}}]
    routes.apply_route(lab, namespace, HAPROXY, rules, reason="ServiceNotFound")
    assert "selector" not in lab.get("Service", api_backend(), namespace)["spec"]
    for port_name, reason in (("http", "ServicePortNotFound"), ("web", "Ready")):
        lab.apply(
            objects.manifest("v1", "Service", "api", spec={"ports": [{"name": port_name, "port": 80}]}),
            namespace,
        )
        routes.wait_for(lab, namespace, reason)
    assert api_backend() == "api"
    assert len(children(lab, namespace, "Service")) == 1


def test_bad_routes_do_not_stall_a_good_one(lab, namespace):
    broken_pem = "-----BEGIN CERTIFICATE-----\nnonsense\n-----END CERTIFICATE-----"
    bad = {
        "InvalidSpec": {"url": "https://partner.example.net", "tls": {"caBundle": broken_pem}},
        "UpstreamDenied": {"url": "http://a.forbidden.example.net"},
        # The pattern admits it, but a Service's externalName may not be that long.
        "ApplyFailed": {"url": "http://" + ".".join(["a" * 60] * 5)},
    }
    for reason, block in bad.items():
        spec = {
            "ingressClassName": HAPROXY,
            "hosts": [f"{reason.lower()}.example.com"],
            "rules": [{"external": block}],
        }
        lab.apply(objects.external_route(reason.lower(), **spec), namespace)
    routes.apply_route(lab, namespace, HAPROXY, [PARTNER])
    for reason in bad:
        routes.wait_for(lab, namespace, reason, reason.lower())

"""RouteReports, Events and metrics for the routes that are no Ingress."""

from routekeeper.lab import eventually, objects
from tests.e2e import installs, routes


def wait_for(lab, namespace, reason, name="httproute-web"):
    return lab.wait_for("RouteReport", name, namespace, "Ready", str(reason == "Ready"), reason)


def test_a_report_follows_its_route(lab, namespace, start_operator):
    lab.gateway  # noqa: B018 (it serves the Gateway)
    operator = start_operator("--no-probe", "--endpoint-grace", "0")
    route = lab.apply(routes.http_route("web", f"{namespace}.test", "web"), namespace)
    longest = lab.apply(routes.http_route("a" * 253, f"long.{namespace}.test", "web"), namespace)
    report = wait_for(lab, namespace, "ServiceNotFound")
    assert [owner["uid"] for owner in report["metadata"]["ownerReferences"]] == [route["metadata"]["uid"]]
    assert report["status"]["findings"][0]["object"] == f"HTTPRoute/{namespace}/web"
    labels = {"kind": "HTTPRoute", "namespace": namespace, "name": "web"}
    assert operator.metric("routekeeper_findings", code="ServiceNotFound", **labels) == 1
    assert operator.metric("routekeeper_route_condition", type="Ready", status="False", **labels) == 1
    described = ("describe", "httproute", "web", "-n", namespace)
    eventually(lambda: "ServiceNotFound" in lab.kubectl(*described).stdout.partition("Events:")[2])
    eventually(lambda: longest["metadata"]["uid"] in str(lab.list("RouteReport", namespace)))

    lab.patch("HTTPRoute", "web", namespace, {"metadata": {"annotations": {"routekeeper.io/ignore": "*"}}})
    wait_for(lab, namespace, "Ready")
    lab.delete_all("HTTPRoute", namespace)
    eventually(lambda: not lab.list("RouteReport", namespace) and not operator.metrics(namespace=namespace))


def test_without_the_new_rights_it_runs_as_before_and_says_what_it_skips(lab, namespace, start_operator):
    account = installs.grant(lab, "old-rights", watchNamespaces=[namespace])
    (role,) = (each for each in lab.list("Role", namespace) if each["metadata"]["name"].endswith("observe"))
    name = role["metadata"]["name"]
    old = [
        rule | {"resources": [each for each in rule["resources"] if not each.startswith("routereports")]}
        for rule in role["rules"]
    ]
    lab.patch("Role", name, namespace, {"rules": old})
    lab.apply(routes.http_route("web", f"{namespace}.test", "web"), namespace)
    lab.apply(objects.ingress("web", f"{namespace}.test", "web"), namespace)
    operator = start_operator("--no-probe", "--namespace", namespace, account=account)
    lab.wait_for("IngressReport", "web", namespace, "Ready", "False")
    assert operator.log().count("only Ingresses and ExternalRoutes are judged") == 1
    assert operator.metric("routekeeper_kind_skipped", kind="RouteReport") == 1
    assert not operator.metrics("routekeeper_route_condition", kind="HTTPRoute")

    lab.patch("Role", name, namespace, {"rules": role["rules"]})
    wait_for(lab, namespace, "ServiceNotFound")
    assert not operator.metrics("routekeeper_kind_skipped")

"""`routekeeper handover`, while a client polls."""

import contextlib

import yaml

from routekeeper.lab import eventually, objects
from tests.e2e import routes, warm_start
from tests.e2e.cli.test_import_handover import NGINX, answer, failures, old_on_nginx, polling, serve_old_form

PRIORITY = "traefik.ingress.kubernetes.io/router.priority"


def hand_over(lab, namespace, folder, *arguments):
    flags = ("-n", namespace, "--watch", "1", "--kubeconfig", lab.admin_kubeconfig)
    with contextlib.chdir(folder):
        return warm_start.run("handover", *flags, *arguments)


def own_ingresses(lab, namespace):
    found = lab.list("Ingress", namespace)
    return {each["metadata"]["name"]: each for each in found if not each["metadata"].get("ownerReferences")}


def test_no_request_fails_and_the_ingresses_are_saved(lab, namespace, operator, tmp_path):
    host, expected = serve_old_form(lab, namespace, lab.nginx, old_on_nginx)
    with polling(lambda request: answer(lab.nginx, host, request), expected) as polls:
        done = hand_over(lab, namespace, tmp_path, "shop", "shop-api", "--read-secrets")
    assert done.returncode == 0, done.stderr
    assert not failures(polls)
    assert not own_ingresses(lab, namespace)
    saved = yaml.safe_load_all((tmp_path / "shop.ingress.yaml").read_text())
    assert [each["metadata"]["name"] for each in saved] == ["shop", "shop-api"]


def test_a_move_to_the_gateway_carries_a_canary_and_waits_for_dns(lab, namespace, operator, tmp_path):
    host = routes.host_of(namespace)
    names = {lab.backend(each, namespace).name for each in ("web", "next")}
    half = {f"{NGINX}canary": "true", f"{NGINX}canary-weight": "50"}
    lab.apply(
        objects.ingress("shop", host, "web", 80, "nginx", "/", {f"{NGINX}app-root": "/home"}), namespace
    )
    lab.apply(objects.ingress("canary", host, "next", 80, "nginx", "/", half), namespace)
    gateway, flags = lab.gateway, ("shop", "--to-gateway", "lab/gateway")
    eventually(lambda: lab.nginx.get(host, "/home").status == 200)

    first = hand_over(lab, namespace, tmp_path, *flags)
    assert first.returncode == 0, first.stderr
    assert f"serves at {gateway.address}" in first.stdout
    assert own_ingresses(lab, namespace).keys() == {"shop", "canary"}
    assert {gateway.get(host, "/home").json["name"] for _ in range(20)} == names
    assert gateway.get(host).headers["location"].endswith("/home")

    second = hand_over(lab, namespace, tmp_path, *flags, "--dns-moved")
    assert second.returncode == 0, second.stderr
    assert not own_ingresses(lab, namespace)


def test_the_ingress_is_put_back_if_the_route_does_not_serve(lab, namespace, operator, tmp_path):
    host, plane = routes.host_of(namespace), lab.traefik
    lab.backend("web", namespace)
    lab.apply(objects.ingress("shop", host, "web", 80, "traefik"), namespace)
    eventually(
        lambda: (
            plane.get(host).status == 200 and own_ingresses(lab, namespace)["shop"]["status"]["loadBalancer"]
        )
    )
    # This ranks below the Ingress and above the route, so it shows only once the Ingress is gone.
    lab.patch("Ingress", "shop", namespace, {"metadata": {"annotations": {PRIORITY: "9000"}}})
    before = own_ingresses(lab, namespace)["shop"]
    trap = {"match": f"HostRegexp(`^{host}$`)", "kind": "Rule", "priority": 5000}
    trap["services"] = [{"name": "noop@internal", "kind": "TraefikService"}]
    lab.apply(
        objects.manifest("traefik.io/v1alpha1", "IngressRoute", "trap", spec={"routes": [trap]}), namespace
    )

    done = hand_over(lab, namespace, tmp_path, "shop")

    assert done.returncode == 1, done.stdout
    assert "gave 200, and now gives 418" in done.stderr
    after = own_ingresses(lab, namespace)["shop"]
    assert (after["spec"], after["metadata"]["annotations"]) == (
        before["spec"],
        before["metadata"]["annotations"],
    )
    assert not lab.list("ExternalRoute", namespace)
    eventually(lambda: plane.get(host).status == 200)


def test_a_guard_or_a_manager_stops_it_before_any_write(lab, namespace, tmp_path):
    login = {f"{NGINX}auth-url": "http://login.test"}
    managed = objects.ingress("flux", "flux.test", "web", 80, "nginx")
    managed["metadata"]["labels"] = {"kustomize.toolkit.fluxcd.io/name": "apps"}
    lab.backend("web", namespace)
    lab.apply(
        [objects.ingress("shop", "shop.test", "web", 80, lab.nginx.ingress_class, "/", login), managed],
        namespace,
    )

    guarded, from_git = (hand_over(lab, namespace, tmp_path, name) for name in ("shop", "flux"))

    assert (guarded.returncode, from_git.returncode) == (1, 2)
    assert "GUARD LOST" in guarded.stderr
    assert "Flux manages" in from_git.stderr
    assert not lab.list("ExternalRoute", namespace)
    assert not list(tmp_path.iterdir())

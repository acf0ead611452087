"""Webhooks, quotas and rival controllers: the route says what stands in the way, at a bounded rate of writes."""

import time

from routekeeper.lab import condition, eventually, objects
from tests.e2e import routes
from tests.e2e.webhooks import mutating_webhook

OPERATOR_FLAGS = ("--no-probe",)
OUTSIDE = {"external": {"url": "http://198.18.255.1"}}
ENTRY_POINTS = "traefik.ingress.kubernetes.io/router.entrypoints"


def test_a_webhook_that_changes_a_child_is_named_by_the_field(lab, namespace, operator):
    partner, patch = (
        lab.upstream(tls=False),
        [{"op": "add", "path": "/spec/rules/0/host", "value": "other.test"}],
    )
    assert lab.traefik.running
    with mutating_webhook(lab, namespace, lambda _: patch):
        rules = [{"external": {"url": partner.url}}]
        route = routes.apply_route(lab, namespace, "traefik", rules, reason="ApplyFailed")
        programmed = condition(route, "Programmed")
        assert programmed["status"] == "False"
        assert "an admission webhook changes spec.rules[0].host" in programmed["message"]
        # A stamp alone changes nothing that routekeeper sets.
        patch.clear()
        routes.wait_for(lab, namespace, "Ready")
        lab.traefik.expect(routes.host_of(namespace), upstream=partner.name)


def test_a_full_quota_is_not_tried_once_for_every_rule(lab, namespace, operator):
    assert lab.traefik.running
    lab.apply(objects.manifest("v1", "ResourceQuota", "few", spec={"hard": {"services": "2"}}), namespace)
    eventually(lambda: lab.get("ResourceQuota", "few", namespace)["status"]["used"])
    rules = [OUTSIDE | {"path": f"/p{index}"} for index in range(20)]
    route = routes.apply_route(lab, namespace, "traefik", rules, reason="ApplyFailed")
    assert "exceeded quota" in condition(route, "Programmed")["message"]
    assert routes.rule_reasons(lab, namespace).count("Ready") == 2
    writes = operator.writes(namespace)
    first_status = next(index for index, each in enumerate(writes) if each.subresource)
    assert sum(each.code == 403 for each in writes[:first_status]) == 1
    lab.delete("ResourceQuota", "few", namespace)
    routes.wait_for(lab, namespace, "Ready")


def test_a_controller_that_undoes_every_restore_is_named_and_answered_rarely(lab, namespace, operator):
    assert lab.traefik.running
    routes.apply_route(lab, namespace, "traefik", [OUTSIDE])
    name = routes.only_child(lab, namespace, "Ingress")["metadata"]["name"]
    theirs = objects.manifest("networking.k8s.io/v1", "Ingress", name, {"annotations": {ENTRY_POINTS: "x"}})

    def undo():
        lab.apply(theirs, namespace, fieldManager="meddler")
        return lab.get("ExternalRoute", "shop", namespace)

    def restores():
        writes = operator.writes(namespace)
        return sum((each.verb, each.resource, each.code) == ("patch", "ingresses", 200) for each in writes)

    route = eventually(lambda: (found := undo())["status"]["reason"] == "ApplyFailed" and found)
    expected = f"the field manager 'meddler' keeps changing metadata.annotations.{ENTRY_POINTS}"
    assert expected in condition(route, "Programmed")["message"]
    assert route["status"]["message"] == condition(route, "Ready")["message"]
    before = restores()
    for _ in range(10):
        undo()
        time.sleep(0.02)
    assert restores() <= before + 1
    routes.wait_for(lab, namespace, "Ready")
    assert ENTRY_POINTS not in routes.only_child(lab, namespace, "Ingress")["metadata"]["annotations"]

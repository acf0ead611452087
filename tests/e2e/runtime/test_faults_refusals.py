"""The API server refuses or drops writes, and the cluster still ends as in an undisturbed run."""

import json
from collections import Counter

from routekeeper.lab import Response, authority, condition, consistently, eventually, objects
from routekeeper.lab.faults import Fault


def test_every_kind_of_write_fails_once_in_every_way(worlds, proxy, proxied_operator):
    faults = {worlds.new(): fault for fault in (409, 429, 500, 504, Fault.RESET, Fault.LOSE_ANSWER)}
    seen = Counter()

    def fail_first_try(call):
        if call.is_write and call.namespace in faults:
            seen[key := (call.namespace, call.method, call.resource)] += 1
            return faults[call.namespace] if seen[key] == 1 else None
        return None

    proxy.decide = fail_first_try
    for spec in (worlds.first(), worlds.second()):
        for namespace in faults:
            worlds.apply(namespace, spec)
        worlds.assert_converges(dict.fromkeys(faults, worlds.settled(spec)), proxied_operator)
    for namespace in faults:
        assert {method for name, method, _ in seen if name == namespace} == {"POST", "PATCH", "DELETE"}


def test_a_write_that_hangs_times_out_and_holds_up_no_other_route(worlds, proxy, proxied_operator):
    namespace, hung = worlds.new(), []

    def hang_once(call):
        if call.is_write and call.namespace == namespace and not hung:
            hung.append(call)
            return Fault.HANG
        return None

    proxy.decide = hang_once
    worlds.apply(namespace, worlds.first())
    eventually(lambda: hung)
    reference = worlds.settled(worlds.first())
    assert not worlds.lab.list("Ingress", namespace)
    worlds.assert_converges({namespace: reference}, proxied_operator)


def test_a_namespace_is_deleted_and_made_again(lab, worlds, start_operator):
    operator = start_operator("--no-probe")
    # The public roots are in one Secret for the whole namespace, which no route owns.
    spec = {"hosts": ["public.example.com"], "rules": [{"external": {"url": f"https://{worlds.partner}"}}]}
    namespace = worlds.settled(spec, "haproxy-ingress")
    # Another controller's finalizer keeps the namespace, and the route, in Terminating.
    lab.patch("ExternalRoute", "shop", namespace, {"metadata": {"finalizers": ["example.com/slow"]}})
    lab.delete("Namespace", namespace)
    lab.delete_all("Ingress", namespace)
    reference = worlds.settled(spec, "haproxy-ingress")
    assert lab.list("Secret", reference)
    eventually(lambda: lab.get("ExternalRoute", "shop", namespace)["metadata"].get("deletionTimestamp"))
    eventually(lambda: not lab.list("Service", namespace))
    attempts = len(operator.writes(namespace))
    consistently(
        lambda: len(operator.writes(namespace)) == attempts, "no write for a route that is being deleted"
    )
    lab.patch("ExternalRoute", "shop", namespace, {"metadata": {"finalizers": None}})
    eventually(lambda: not lab.find("Namespace", namespace), "the namespace to go", 120)
    assert attempts < 60
    assert not operator.metrics("routekeeper_route_condition", namespace=namespace)
    assert "Traceback" not in operator.log()

    lab.apply(objects.manifest("v1", "Namespace", namespace))
    worlds.apply(namespace, spec, "haproxy-ingress")
    worlds.assert_converges({namespace: reference}, operator)


def test_a_quota_or_admission_refusal_shows_in_status_and_is_retried(lab, worlds, start_operator):
    operator = start_operator("--no-probe")
    reference, over_quota, denied = worlds.settled(worlds.first()), worlds.new(), worlds.new()
    lab.apply(objects.manifest("v1", "ResourceQuota", "few", spec={"hard": {"services": "1"}}), over_quota)
    eventually(lambda: lab.get("ResourceQuota", "few", over_quota)["status"]["used"])
    lab.apply(webhook(lab, denied, "Ingresses need a cost centre"))
    try:
        probe = objects.ingress("trial", "trial.test", "api")
        eventually(
            lambda: (
                lab.kubectl(
                    "create", "-n", denied, "--dry-run=server", "-f-", input=json.dumps(probe), check=False
                ).returncode
            )
        )
        for namespace, cause in ((over_quota, "exceeded quota"), (denied, "Ingresses need a cost centre")):
            worlds.apply(namespace, worlds.first())
            route = lab.wait_for("ExternalRoute", "shop", namespace, "Ready", "False", "ApplyFailed")
            assert cause in condition(route, "Programmed")["message"]
            assert not condition(route, "Stalled")
    finally:
        lab.delete("ValidatingWebhookConfiguration", "deny")
    lab.delete("ResourceQuota", "few", over_quota)
    worlds.assert_converges({over_quota: reference, denied: reference}, operator)


def webhook(lab, namespace, message):
    def deny(request):
        review = json.loads(request.body)
        review["response"] = {
            "uid": review.pop("request")["uid"],
            "allowed": False,
            "status": {"message": message},
        }
        return Response(200, json.dumps(review).encode(), {"content-type": "application/json"})

    server = lab.upstream()
    server.handler = deny
    hook = {
        "name": "deny.example.com",
        "clientConfig": {"url": server.url, "caBundle": authority.encode(lab.ca.pem)},
        "rules": [
            {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["ingresses"]}
        ],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    return objects.manifest(
        "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "deny", webhooks=[hook]
    )

"""Whatever the cluster does, the operator's requests and statuses stay within bounds."""

import json
import time

from routekeeper.lab import eventually, objects


def contests(lab, namespace):
    return [each for each in lab.list("Event", namespace) if each["reason"] == "StatusContested"]


def test_two_operators_with_different_flags_back_off_and_name_each_other(lab, namespace, start_operator):
    rivals = [
        start_operator("--no-probe", "--namespace", namespace, "--controller", dialect)
        for dialect in ("traefik", "haproxy-ingress")
    ]
    lab.backend("web", namespace)
    lab.apply(objects.ingress("web", f"{namespace}.test", "web"), namespace)
    started = time.monotonic()

    def named():
        said = " ".join(each["message"] for each in contests(lab, namespace))
        return all(f"(process {each.pid})" in said for each in rivals)

    eventually(named, timeout=90)
    eventually(lambda: any(each["count"] > 1 for each in contests(lab, namespace)), timeout=90)
    messages = [each["message"] for each in contests(lab, namespace)]
    assert len(messages) == len(set(messages))
    statuses = [each for each in rivals[0].writes(namespace) if each.subresource == "status"]
    assert len(statuses) < 20 + (time.monotonic() - started)

    rivals[1].kill()
    lab.apply(objects.ingress("web", f"{namespace}.test", "gone"), namespace)
    report = lab.wait_for("IngressReport", "web", namespace, "Ready", "False", "ServiceNotFound")
    assert report["status"]["controller"] == "traefik"


def test_rejected_credentials_are_tried_ever_more_rarely_and_recovered_from(
    lab, namespace, proxy, proxied_operator
):
    proxy.decide = lambda _: 401
    proxy.calls.clear()
    proxy.cut_watches()
    eventually(lambda: "cannot watch services" in proxied_operator.log())
    # Each of the watches has failed five times by now, but few of those attempts were sent.
    assert len(proxy.calls) < 100
    proxy.decide = lambda _: None
    lab.apply(objects.ingress("web", f"{namespace}.test", "gone"), namespace)
    lab.wait_for("IngressReport", "web", namespace, "Ready", "False", timeout=60)
    assert "Traceback" not in proxied_operator.log()


def test_the_report_of_a_huge_ingress_fits(lab, namespace, start_operator):
    lab.backend("prod-web", namespace)
    crowded = objects.ingress("paths", f"{namespace}.test", "web")
    paths = crowded["spec"]["rules"][0]["http"]["paths"]
    paths[:] = [paths[0] | {"path": f"/{number}"} for number in range(2000)]
    note = {"traefik.ingress.kubernetes.io/router.entrypoint": "a" * 250_000}
    for each in (crowded, objects.ingress("note", f"note.{namespace}.test", "prod-web", annotations=note)):
        lab.create(each, namespace)
    start_operator("--no-probe", "--namespace", namespace, "--controller", "traefik")
    report = lab.wait_for(
        "IngressReport", "paths", namespace, "Ready", "False", "ServiceNotFound", timeout=60
    )
    assert "`routekeeper fix` shows it" in report["status"]["findings"][0]["message"]
    eventually(lambda: lab.get("IngressReport", "note", namespace)["status"]["findings"])
    assert all(len(json.dumps(each)) < 20_000 for each in lab.list("IngressReport", namespace))

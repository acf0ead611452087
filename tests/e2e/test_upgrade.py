"""An upgrade from release 0.1.0, on the objects that it stored.

upgrade/stored.yaml was read from the API server after the operator of commit 3811eed had built routes on the three
data planes, written reports and repaired an Ingress. Placeholders stand for the namespace, uids, addresses, the CA and
the hashes of those. upgrade/metrics.yaml has that operator's series. When this test fails, mend the code and leave the
data. To record more, with a checkout of the release in $RELEASE and `make install` run there:

    $RELEASE/.venv/bin/python -m tests.e2e.upgrade.record
"""

import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import yaml

from routekeeper.lab import condition, consistently, eventually
from tests.compatibility.surfaces import lost
from tests.e2e.upgrade.scene import Request, Scene, expected_answers, series, with_strings

DATA = Path(__file__).with_name("upgrade")
GRACE = 1
# A rewrite's ${1} is not one.
PLACEHOLDER = re.compile(r"\$\{([a-z].*?)\}")


def load(name):
    return yaml.load((DATA / name).read_text(), yaml.CSafeLoader)


def restore_all(scene):
    """Returns the objects as the API server now has them."""
    lab, stored = scene.lab, load("stored.yaml")
    owners = [restore(lab, body, scene.values([])) for body in stored["owners"]]
    values = scene.values(owners)
    owned = [restore(lab, body, values) for body in stored["owned"]]
    pairs = zip([*owners, *owned], [*stored["owners"], *stored["owned"]], strict=True)
    return [restore_status(lab, live, body, values) for live, body in pairs]


def filled(value, values):
    return with_strings(value, lambda text: PLACEHOLDER.sub(lambda found: values[found[1]], text))


def restore(lab, stored, values):
    body = filled({key: value for key, value in stored.items() if key not in ("status", "managers")}, values)
    metadata, manager = body["metadata"], stored["managers"]["object"]
    generation = metadata.pop("generation", None)
    if body["kind"] == "Ingress" and generation == 2:
        # A repair's record counts on the generation, which only an edit can raise.
        first = body | {"spec": body["spec"] | {"ingressClassName": "none"}}
        lab.create(first, metadata["namespace"], fieldManager=manager)
        live = lab.apply(body, fieldManager=manager)
    else:
        live = lab.create(body, metadata["namespace"], fieldManager=manager)
    assert live["metadata"].get("generation") == generation, metadata["name"]
    return live


def restore_status(lab, live, stored, values):
    if not (manager := stored["managers"].get("status")):
        return live
    path = lab.path(*key_of(live), "status") + f"?fieldManager={manager}&fieldValidation=Strict"
    patch = {"status": filled(stored["status"], values)}
    return lab.request("PATCH", path, patch, "application/merge-patch+json")


def key_of(body):
    return body["kind"], body["metadata"]["name"], body["metadata"]["namespace"]


@contextmanager
def polling(scene):
    """Yields each request's answers so far. Each has a thread, so that a slow one hides no other's outage."""
    answers, done = {request: [] for request in expected_answers()}, threading.Event()

    def poll(request):
        while not done.wait(0.1):
            answers[request].append(scene.ask(request))

    with ThreadPoolExecutor(len(answers)) as pool:
        clients = [pool.submit(poll, request) for request in answers]
        try:
            eventually(lambda: all(answers.values()), "a first answer to each request")
            yield answers
            # A second or more, for the proxies to load whatever was written last.
            enough = {request: len(got) + 10 for request, got in answers.items()}
            eventually(lambda: all(len(answers[each]) >= enough[each] for each in answers), "more answers")
        finally:
            done.set()
            for client in clients:
                client.result()


def verdicts(body):
    """What the release proved or refuted. A later one may know more where it said Unknown."""
    conditions = body["status"]["conditions"]
    if body["kind"] == "ExternalRoute" and condition(body, "Ready")["status"] == "False":
        # The release left service rules out of health, and so called a route Healthy beside a dead path.
        conditions = [each for each in conditions if each["type"] not in ("Reachable", "Serving", "Healthy")]
    return {
        (each["type"], each["status"], each["reason"]) for each in conditions if each["status"] != "Unknown"
    }


def until_judged_alike(lab, operator, before):
    """The stored status would pass for the new operator's, so its metrics have to say the same."""
    kind, name, namespace = key_of(before)
    labels = {"kind": "Ingress" if kind == "IngressReport" else kind, "namespace": namespace, "name": name}

    def check():
        samples = operator.metrics("routekeeper_route_condition", **labels)
        told = {(each.labels["type"], each.labels["status"], each.labels["reason"]) for each in samples}
        assert verdicts(before) <= told & verdicts(lab.get(kind, name, namespace))
        return True

    eventually(check, f"{kind} {name} to be judged as the release judged it", timeout=30)


def plan_again(lab, routes):
    """An edit that no child shows, so that a new observedGeneration proves a whole pass over each route."""
    edit = [{"op": "add", "path": "/spec/rules/0/healthCheck", "value": {"interval": "20s"}}]
    for route in routes:
        lab.patch(*key_of(route), edit)
    for route in routes:
        ready = condition(route, "Ready")
        lab.wait_for(*key_of(route), "Ready", ready["status"], ready["reason"], timeout=30)


def undo_the_repair(scene):
    lab, namespace = scene.lab, scene.namespace
    key = ("repaired", namespace)

    def backend():
        return lab.get("Ingress", *key)["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]

    def states():
        return [each["state"] for each in lab.get("IngressReport", *key)["status"]["repairs"]]

    assert (backend()["name"], states()) == ("store", ["Applied"])
    command = [sys.executable, "-m", "routekeeper", "undo", "repaired", "-n", namespace]
    undo = subprocess.run(command, capture_output=True, text=True, env=lab.environment(), check=False)
    assert undo.returncode == 0, undo.stderr
    lab.wait_for("IngressReport", *key, "Ready", "False", "ServiceNotFound")
    old = {"name": "web", "port": {"number": 80}}
    consistently(lambda: (backend(), states()) == (old, ["Undone"]), "the undo", duration=GRACE + 0.5)
    scene.add_service("web", "api")
    eventually(lambda: scene.ask(Request("traefik", "repaired.example.test", "/")) == ("api", "/"))


def test_an_upgrade_fails_no_request_keeps_every_child_and_can_undo_a_repair(lab, namespace, start_operator):
    with closing(Scene(lab, namespace)) as scene:
        scene.add_service("store", "store")
        restored = restore_all(scene)
        routes = [each for each in restored if each["kind"] == "ExternalRoute"]
        reports = [each for each in restored if each["kind"] == "IngressReport"]
        # Each data plane has a route whose missing Service is fenced.
        reasons = sorted(condition(each, "Ready")["reason"] for each in routes)
        assert reasons == ["Ready"] * 9 + ["ServiceNotFound"] * 3
        scene.until_serving()

        with polling(scene) as answers:
            operator = start_operator("--repair-grace", f"{GRACE}s")
            for each in (*routes, *reports):
                until_judged_alike(lab, operator, each)
            plan_again(lab, routes)
        for request, expected in expected_answers().items():
            assert set(answers[request]) == {expected}, request

        for before in restored:
            metadata = lab.get(*key_of(before))["metadata"]
            assert metadata["uid"] == before["metadata"]["uid"], key_of(before)
            assert metadata.get("ownerReferences") == before["metadata"].get("ownerReferences"), key_of(
                before
            )
            assert "deletionTimestamp" not in metadata, key_of(before)

        def has_every_series():
            assert lost(load("metrics.yaml"), series(operator)) == []
            return True

        eventually(has_every_series, timeout=30)
        undo_the_repair(scene)

"""Plans routes in memory, for tests of the pure core."""

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects import registry
from routekeeper.dialects.contract import route_spec
from routekeeper.lab import objects
from routekeeper.planning import changes, plan, status


def view_of(body, **metadata):
    body = body | {"metadata": {"uid": f"uid-{body['metadata']['name']}", **body["metadata"], **metadata}}
    return registry.parse_manifest(body)


def cluster(dialect, *bodies):
    """A whole cluster in which that dialect serves the class `web`."""
    web = objects.ingress_class("web", "example.com/any", {"routekeeper.io/controller": dialect})
    return Snapshot(map(view_of, (web, *bodies)))


def service(name="api", **spec):
    return objects.manifest("v1", "Service", name, spec={"ports": [{"name": "http", "port": 80}]} | spec)


def plan_in(snapshot, body, *, dns=None, failures=None, **settings):
    view = view_of(body)
    snapshot.put(view)
    answers = dns or {}
    return plan.plan_route(
        view,
        snapshot,
        plan.Settings(**settings),
        lambda name: answers.get(name, route_spec.Resolution()),
        failures,
    )


def plan_for(dialect, body, *others, **options):
    return plan_in(cluster(dialect, *others), body, **options)


def converge(snapshot, body, **options):
    """Plans, and makes the snapshot hold the result."""
    planned = plan_in(snapshot, body, **options)
    for change in changes.changes(planned, snapshot):
        if change.manifest:
            snapshot.put(view_of(change.manifest))
        else:
            snapshot.remove(change.key)
    return planned


def of_kind(planned, kind):
    return [each for each in planned.objects if each["kind"] == kind]


def settings_of(generated, prefix):
    annotations = generated["metadata"]["annotations"]
    return {key.removeprefix(prefix): value for key, value in annotations.items() if key.startswith(prefix)}


def reasons(planned):
    return [problem.reason for problem in status.problems(planned)]


def message(planned):
    return "; ".join(map(str, status.problems(planned)))

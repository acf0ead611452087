"""How far a relay has come. Requests are moved to it only once it can take them."""

from routekeeper.cluster import kinds, loose, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Json, Key
from routekeeper.dialects.contract import route_spec
from routekeeper.dialects.contract.writing import RefusalError
from routekeeper.planning import uses
from routekeeper.planning.relay import settings
from routekeeper.planning.stages.context import Context
from routekeeper.routing import sources
from routekeeper.routing.route import Request

STARTING, UNAVAILABLE = "RelayStarting", "RelayUnavailable"
_LONGEST_QUOTE = 400
_MOST_USES = 200


def must_wait(context: Context, rule: route_spec.Rule) -> bool:
    """Whether something else answers for the rule's path now, and the relay has no ready Pod to take over."""
    snapshot, target = context.snapshot, context.target
    relay = (context.route.namespace, settings.name_for(rule))
    serving = [child.view for child in context.live if any(not part.is_fence for part in child.parts)]
    if (
        not snapshot.live
        or not target
        or any(relay in sources.route_of(each).by_service() for each in serving)
    ):
        return False
    endpoints = (
        e for each in snapshot.endpoints_of(*relay) for group in each.groups for e in group.endpoints
    )
    if any(each.ready for each in endpoints):
        return False
    return bool(serving) or any(
        target.neighbours.is_handing_over(host, rule.plain_path)
        or target.site.table.lookup_nearby(
            Request("https" if context.route.tls else "http", host, rule.path)
        ).winner
        for host in rule.hosts
    )


def in_use(context: Context, rule: route_spec.Rule, wanted: Json) -> list[uses.Use]:
    """What the rule uses and, until only Pods of the wanted Deployment are left, what the old ones do.

    Otherwise a rollout that never ends would keep old Pods out of the policy's sight. Raises RefusalError.
    """
    snapshot, namespace, name = context.snapshot, context.route.namespace, settings.name_for(rule)
    current = uses.of_rule(namespace, rule)
    live, service = (
        snapshot.get(Key(kinds.DEPLOYMENT.name, namespace, name)),
        snapshot.service(namespace, name),
    )
    if not isinstance(live, views.OwnDeployment) or not service:
        return current
    if loose.is_within(wanted["spec"], live.spec) and not problem(snapshot, namespace, rule):
        return current
    if refusal := context.vetter.outlived(service):
        raise refusal
    both = list({*current, *uses.recorded(service.annotations)})
    if len(both) > _MOST_USES:
        raise RefusalError(
            UNAVAILABLE, f"too many changes wait for the rollout of Deployment {name}: delete it"
        )
    return both


def starting(rule: route_spec.Rule) -> RefusalError:
    return RefusalError(
        STARTING, f"waiting for the Pods of Deployment {settings.name_for(rule)}{_needs(rule)}"
    )


def _needs(rule: route_spec.Rule) -> str:
    needs = ", ".join(f"key {ref.key} of {ref.kind} {ref.name}" for ref in rule.data_refs)
    return f" (they need {needs})" if needs else ""


def problem(snapshot: Snapshot, namespace: str, rule: route_spec.Rule) -> RefusalError | None:
    """None once the current configuration has been rolled out. Pods that fail later are a matter of health."""
    name = settings.name_for(rule)
    deployment = snapshot.get(Key(kinds.DEPLOYMENT.name, namespace, name))
    is_current = isinstance(deployment, views.OwnDeployment) and deployment.observed == deployment.generation
    conditions = deployment.conditions if isinstance(deployment, views.OwnDeployment) and is_current else {}
    progress, failure = conditions.get("Progressing", {}), conditions.get("ReplicaFailure", {})
    if progress.get("reason") == "NewReplicaSetAvailable":
        return None
    if failure.get("status") == "True":
        cause = " ".join(loose.text(failure.get("message")).split())[:_LONGEST_QUOTE]
        return RefusalError(UNAVAILABLE, f"the Pods of Deployment {name} cannot be created: {cause}")
    if progress.get("status") == "False":
        return RefusalError(
            UNAVAILABLE, f"the Pods of Deployment {name} do not become ready{_needs(rule)}: describe them"
        )
    return starting(rule)

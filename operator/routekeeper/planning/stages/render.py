"""Stage 2: the children that express a rule, or the reasons why it cannot have them."""

from collections.abc import Iterable, Mapping

from routekeeper.cluster.snapshot import Coverage
from routekeeper.cluster.views import Json, Key
from routekeeper.dialects import registry
from routekeeper.dialects.contract import route_spec, writing
from routekeeper.dialects.contract.marks import Role
from routekeeper.dialects.contract.writing import RefusalError
from routekeeper.planning import annotations, vetting
from routekeeper.planning.children import OFFERED_KINDS, Child, RulePlan
from routekeeper.planning.stages.claims import Rivals
from routekeeper.planning.stages.context import Context


class TakenError(RefusalError):
    """Another object has the host and path, and the rule waits for it to let go."""

    def __init__(self, holder: str, message: str) -> None:
        super().__init__("RouteConflict", message)
        self.holder = holder


def render(
    context: Context, rule: route_spec.Rule, rivals: Rivals, withdrawn: Mapping[str, RefusalError]
) -> RulePlan:
    """`withdrawn` has the hosts on which the Table showed that the rule must not be served."""
    lost = {host for host, rival in rivals.items() if rival.evicts}
    hosts = tuple(host for host in rule.hosts if host not in lost and host not in withdrawn)
    problems: list[RefusalError] = []
    children: tuple[Child, ...] = ()
    try:
        context.vetter.refuse_denied(context.view, rule)
        if context.refusal:
            raise context.refusal
        vetting.refuse_inexpressible(context.route, rule)
        if context.target and hosts and not rivals:
            written = context.target.writer.children(rule.on(hosts), context.target.site)
            children = annotations.pass_on(context.route.annotations, as_children(context, written, rule))
    except RefusalError as refusal:
        problems.append(refusal)
    if rivals:
        host, rival = next(iter(rivals.items()))
        message = (
            f"{host}{rule.path} is taken by {rival.name}: remove it there, or change it here{rival.hint}"
        )
        problems.append(TakenError(rival.name, message))
    elif withdrawn and not problems:
        problems.append(next(iter(withdrawn.values())))
    if missing := context.vetter.missing_backend(context.route.namespace, rule):
        problems.append(missing)
    return RulePlan(rule, hosts, tuple(problems), children, is_rendered=bool(children))


def as_children(
    context: Context, written: Iterable[Json], rule: route_spec.Rule, role: Role = Role.SERVES
) -> tuple[Child, ...]:
    """Marks a writer's objects as this rule's. Raises RefusalError if any one of them cannot be written."""
    assert context.target
    dialect, children = context.target.writer.dialect.name, []
    for manifest in written:
        child = Child.of(manifest, context.route.namespace)
        _refuse_unwritable(context, child.key)
        is_marked = child.key.kind not in OFFERED_KINDS
        own = child.marks._replace(rule=rule.name, dialect=dialect, role=role)
        children.append(child.marked(own) if is_marked else child)
    return tuple(children)


def _refuse_unwritable(context: Context, key: Key) -> None:
    if key in context.failures:
        raise RefusalError("ApplyFailed", f"cannot write {key.kind} {key.name}: {context.failures[key]}")
    if key.kind in OFFERED_KINDS:
        return
    kind = registry.KINDS[key.kind]
    coverage = context.snapshot.coverage(kind, key.namespace)
    if coverage is Coverage.NOT_INSTALLED:
        raise writing.unsupported(f"this rule needs a {kind.name}: install the CRD {kind.resource}")
    if coverage is Coverage.UNREADABLE:
        raise RefusalError("ApplyFailed", f"routekeeper may not list and watch {kind.resource}: grant that")
    live = context.snapshot.get(key)
    if live and not (live.route_owner and live.route_owner.uid == context.route.uid):
        raise RefusalError(
            "NameTaken",
            f"{key.kind} {key.name} exists and is not this route's: delete it, or rename the route",
        )
    if live and live.deleting:
        raise RefusalError(
            "ApplyFailed", f"{key.kind} {key.name} is being deleted, and waits for a finalizer"
        )

"""Decides which children a route should have, and the state of each rule. It writes nothing."""

import contextlib
import dataclasses
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from routekeeper.cluster import kinds, views
from routekeeper.cluster.snapshot import Coverage, Snapshot
from routekeeper.cluster.views import Json, Key
from routekeeper.dialects import registry
from routekeeper.dialects.contract import marks, route_spec, writing
from routekeeper.dialects.contract.writing import RefusalError, Site, Writer
from routekeeper.dialects.shared import names, objects
from routekeeper.planning import annotations, classes, exposure, joining, retain, spec, vetting
from routekeeper.planning.claims import Claims, Rival
from routekeeper.planning.gateway_claims import GatewayClaims
from routekeeper.planning.policy import UpstreamPolicy

OFFERED_KINDS = (kinds.SECRET.name, kinds.CONFIG_MAP.name)
"""Immutable and named by their content. They are created, but never read, changed or deleted."""
_LIST_THE_HOST = "list this host beside that rule's wildcard"


@dataclass(frozen=True)
class Settings:
    policy: UpstreamPolicy = field(default_factory=UpstreamPolicy)
    allowed_annotations: Sequence[str] = ()


@dataclass
class RulePlan:
    rule: route_spec.Rule
    problems: list[RefusalError] = field(default_factory=list)
    objects: list[Json] = field(default_factory=list)
    """In the order in which to write them."""
    kept: list[views.View] = field(default_factory=list)
    """Children to leave just as they are."""
    is_outdated: bool = False
    """Its objects are what it had before it was refused."""
    held: set[str] = field(default_factory=set)
    """The hosts on which something other than a shorter rule answers for the path."""
    note: str = ""
    """What the author should know of a rule that is served."""

    @property
    def entries(self) -> list[Json]:
        """The objects that attract the rule's requests to its backend."""
        return [each for each in self.objects if _is_entry(each) and not _is_fence(each)]


@dataclass
class Plan:
    view: views.Resource
    route: route_spec.Route | None = None
    choice: classes.ClassChoice = classes.ClassChoice(None, from_default=False)  # noqa: RUF009 (immutable)
    site: Site | None = None
    writer: Writer | None = None
    rules: list[RulePlan] = field(default_factory=list)
    """Longest path first, which is the order for writing."""
    problems: list[RefusalError] = field(default_factory=list)
    """Those of the route as a whole."""
    old_form: list[views.View] = field(default_factory=list)
    """Children from before a move, which serve until the new ones do."""

    @property
    def objects(self) -> list[Json]:
        """What several rules share comes last, after everything that it names."""
        whole: dict[Key, Json] = {}
        parts: dict[Key, list[Json]] = {}
        for each in (each for rule in self.rules for each in rule.objects):
            if not joining.is_part(each):
                whole[key_of(each)] = each
        # A refused rule's part may be outdated, so it is not the one to set what the parts have in common.
        for rule in sorted(self.rules, key=lambda rule: rule.is_outdated):
            for each in filter(joining.is_part, rule.objects):
                parts.setdefault(key_of(each), []).append(each)
        return [*whole.values(), *map(joining.join, parts.values())]


def key_of(generated: Json) -> Key:
    return Key(generated["kind"], generated["metadata"]["namespace"], generated["metadata"]["name"])


def plan_route(
    view: views.Resource,
    snapshot: Snapshot,
    settings: Settings,
    look_up: vetting.Resolve,
    failures: Mapping[Key, str] | None = None,
) -> Plan:
    """`failures` holds the writes that the API server refused in this pass. Raises LookUpPendingError."""
    try:
        route = spec.read_route(view)
    except spec.InvalidSpecError as error:
        invalid = RefusalError("InvalidSpec", str(error))
        invalid.__cause__ = error
        return Plan(view, problems=[invalid])
    look_up = retain.with_published_addresses(look_up, snapshot.children_of(view))
    vetter = vetting.Vetter(snapshot, settings.policy, look_up)
    vetter.start_look_ups(route)
    return _Planner(view, route, vetter, settings, failures or {}).run()


class _Planner:
    def __init__(
        self,
        view: views.Resource,
        route: route_spec.Route,
        vetter: vetting.Vetter,
        settings: Settings,
        failures: Mapping[Key, str],
    ) -> None:
        self.view, self.route, self.vetter, self.failures = view, route, vetter, failures
        self.snapshot = snapshot = vetter.snapshot
        self.plan = plan = Plan(view, route, classes.choose(view, route, snapshot))
        self.claims = (
            GatewayClaims(snapshot, view, route)
            if route.parent_refs
            else Claims(snapshot, view, route, plan.choice.name or "")
        )
        self.children = snapshot.children_of(view)
        self.kept_hosts: dict[Key, set[str]] = {}
        """The rules into which one was split each keep their hosts of the same child."""
        self.refusal: RefusalError | None = None
        """What refuses every rule."""
        try:
            controller, plan.writer = (
                classes.gateway_controller()
                if route.parent_refs
                else classes.controller_for(plan.choice.name, snapshot)
            )
            plan.site = Site(
                snapshot, route, self.claims.class_name, controller, vetter.resolve, self.claims.neighbours
            )
            self.claims.takes_whole_hosts = plan.writer.claims_whole_hosts
            self.claims.unmarked = plan.writer.unmarked
            annotations.vet(route.annotations, plan.writer, settings.allowed_annotations)
        except RefusalError as refusal:
            self.refusal = refusal

    def run(self) -> Plan:
        for rule in sorted(self.route.rules, key=_precedence):
            self.plan.rules.append(self._plan_rule(rule))
        if not self.refusal:
            shortest_first = [(each.rule.hosts, each.entries) for each in reversed(self.plan.rules)]
            annotations.place_once(self.route.annotations, shortest_first)
        if missing := self.vetter.missing_secret(self.route):
            self.plan.problems.append(missing)
        return self.plan

    def _plan_rule(self, rule: route_spec.Rule) -> RulePlan:
        result = RulePlan(rule)
        rivals = {host: rival for host in rule.hosts if (rival := self.claims.rival(rule, host))}
        unsafe = self._falling_through(rule)
        unsafe |= {
            each.host: f"{each.label}: mend that rule first" for each in exposure.unfenced(rule, self.claims)
        }
        guards = self._guards(
            rule, [h for h in rule.hosts if h not in rivals and h not in unsafe], unsafe, result
        )
        own = dataclasses.replace(
            rule, hosts=tuple(h for h in rule.hosts if h not in rivals and h not in unsafe)
        )
        missing = self.vetter.missing_backend(self.route.namespace, rule)
        # While the old Ingress answers for the path, a fence could only take requests from it.
        handed_over = self.claims.handed_over(rule)
        is_covered = self.claims.is_covered(rule, rule.hosts) and not handed_over.issuperset(rule.hosts)
        try:
            self.vetter.refuse_denied(self.view, rule)
            if self.refusal:
                raise self.refusal
            vetting.refuse_inexpressible(self.route, rule)
            if own.hosts and not rivals:
                result.objects = self._render(own)
        except RefusalError as refusal:
            result.problems.append(refusal)
        result.problems += _claim_problems(rule, rivals, {} if result.problems else unsafe)
        if not result.objects:
            self._keep(own, result)
        if missing:
            result.problems.append(missing)
        if is_covered and own.hosts:
            self._fence(rule, own, result, is_dropped=missing is not None)
        result.held = {host for host, rival in rivals.items() if rival.serves} | self._hosts_held(
            result.objects
        )
        result.held |= handed_over
        if result.entries:
            result.objects[:0] = guards
        return result

    def _falling_through(self, rule: route_spec.Rule) -> dict[str, str]:
        """The hosts on which this external rule would get the requests of a longer one that is not in place."""
        return {
            place: f"{longer.rule.path}: mend that rule first"
            for longer in (self.plan.rules if rule.upstream else ())
            for host in longer.rule.hosts
            if host not in longer.held and rule.covers(longer.rule, host)
            for place in (host, route_spec.wildcard_of(host))
            if place in rule.hosts
        }

    def _guards(
        self, rule: route_spec.Rule, hosts: list[str], unsafe: dict[str, str], result: RulePlan
    ) -> list[Json]:
        """Fences for other routes' wildcard paths. Adds to `unsafe` the hosts that cannot have theirs."""
        writer, site = self.plan.writer, self.plan.site
        if not writer or not site:
            return []
        by_path: dict[tuple[str, str], list[exposure.Exposed]] = {}
        for each in exposure.shadowed(rule, self.claims, writer, site):
            if each.host in hosts:
                by_path.setdefault((each.rule.path, each.rule.path_type), []).append(each)
        guards: list[Json] = []
        for (path, path_type), found in sorted(by_path.items()):
            name = names.child_name(self.route.name + path, rule.name, path, path_type)
            on = tuple(sorted({each.host for each in found}))
            closed = route_spec.Rule(
                rule.index, name, on, path, found[0].rule.exact, route_spec.ServiceRef(name, 80)
            )
            try:
                fence = writer.fence(closed, site) or writer.standing_fence(closed, site)
                guards += self._as_fence(fence, rule, marks.GUARD)
                result.note = f"{on[0]} answers an error for {found[0].label}: {_LIST_THE_HOST}"
            except RefusalError:
                own = (each for each in found if each.peer.route.namespace == self.route.namespace)
                unsafe |= {each.host: f"{each.label}: {_LIST_THE_HOST}" for each in own}
        return guards

    def _render(self, rule: route_spec.Rule) -> list[Json]:
        assert self.plan.writer
        assert self.plan.site
        rendered = self._adopt(self.plan.writer.children(rule, self.plan.site), rule)
        for entry in filter(_is_entry, rendered):
            annotations.pass_on(self.route.annotations, entry)
        return rendered

    def _keep(self, rule: route_spec.Rule, result: RulePlan) -> None:
        own_names = {rule.name}
        if not self._must_make_way(result):
            # Another rule that has the name now may be about to rewrite those children.
            taken = () if self.refusal else [each.name for each in self.route.rules]
            own_names |= retain.former_names(rule, self.children).difference(taken)
        children = [child for child in self.children if child.annotations.get(marks.RULE) in own_names]
        fences = [child for child in children if marks.FENCE in child.annotations]
        serving = [child for child in children if child not in fences]
        if is_denied := any(map(self.vetter.objection, retain.targets(serving))):
            serving = []
        # Fences are planned afresh, unless there is no controller to plan them for.
        for child in serving if self.plan.site else serving + fences:
            if not marks.claim_of(child.annotations):
                result.kept.append(child)
                continue
            hosts = self.kept_hosts.setdefault(child.key, set())
            hosts.update(rule.hosts)
            if entry := retain.entry_on(child, hosts):
                result.objects.append(self._stamp(entry))
        for child in self.children:
            if marks.PARTS in child.annotations and not is_denied:
                parts = joining.kept_parts(child, own_names, rule.hosts)
                result.objects += [
                    self._stamp(each) for each in parts if not (self.plan.site and _is_fence(each))
                ]
        result.is_outdated = True
        if not rule.hosts:
            result.kept.clear()

    def _must_make_way(self, result: RulePlan) -> bool:
        """Whether a child with the same path under another name may be why the write failed."""
        writer = self.plan.writer
        has_failed = any(problem.reason == "ApplyFailed" for problem in result.problems)
        return has_failed and bool(writer and writer.refuses_duplicates)

    def _fence(
        self, declared: route_spec.Rule, rule: route_spec.Rule, result: RulePlan, *, is_dropped: bool
    ) -> None:
        """Keeps the path answering an error. Where that fails too, the shorter rule is withdrawn."""
        writer, site = self.plan.writer, self.plan.site
        if not writer or not site:
            return
        if is_dropped and writer.drops_unresolved_paths:
            result.objects = []
        held = self._hosts_held(result.objects)
        with contextlib.suppress(RefusalError):
            if not held:
                if fence := writer.fence(rule, site):
                    result.objects = self._as_fence(fence, rule)
            elif (rest := self._open_hosts(declared, rule, held)) and not self._must_make_way(result):
                # The kept children have the rule's own name.
                name = names.child_name(self.route.name + rule.path, rule.name)
                fence = writer.fence(dataclasses.replace(rule, name=name, hosts=rest), site)
                result.objects[:0] = self._as_fence(fence, rule)
        try:
            result.objects[:0] = self._as_fence(writer.standing_fence(rule, site), rule)
        except RefusalError as refusal:
            result.problems = result.problems or [refusal]

    def _open_hosts(
        self, declared: route_spec.Rule, rule: route_spec.Rule, held: set[str]
    ) -> tuple[str, ...]:
        """Those that the kept children do not have, and on which an external rule would get the requests."""
        return tuple(
            host
            for host in rule.hosts
            if host not in held
            and self.claims.is_covered(declared, [host])
            and not self.claims.handed_over(rule.on((host,)))
        )

    def _as_fence(self, generated: list[Json], rule: route_spec.Rule, sort: str = "true") -> list[Json]:
        for each in generated:
            each["metadata"]["annotations"][marks.FENCE] = sort
        return self._adopt(generated, rule)

    def _hosts_held(self, generated: Iterable[Json]) -> set[str]:
        claims = (marks.claim_of(each["metadata"]["annotations"]) for each in generated)
        class_name = self.plan.site.class_name if self.plan.site else None
        return {
            host
            for claim in claims
            if claim and class_name in (None, claim.class_name)
            for host in claim.hosts
        }

    def _adopt(self, generated: list[Json], rule: route_spec.Rule) -> list[Json]:
        """Marks the objects as this rule's, and refuses the lot if one of them cannot be written."""
        assert self.plan.writer
        for each in generated:
            if each["kind"] not in OFFERED_KINDS:
                each["metadata"]["annotations"] |= {
                    marks.RULE: rule.name,
                    marks.DIALECT: self.plan.writer.dialect.name,
                }
            self._refuse_unwritable(key_of(self._stamp(each)))
        return generated

    def _stamp(self, generated: Json) -> Json:
        metadata = generated["metadata"]
        metadata["namespace"] = self.route.namespace
        if not objects.is_shared(generated):
            metadata["labels"] = {marks.ROUTE_LABEL: self.route.name, **metadata.get("labels", {})}
            kind = kinds.EXTERNAL_ROUTE
            owner = {
                "apiVersion": kind.api_version,
                "kind": kind.name,
                "name": self.route.name,
                "uid": self.route.uid,
            }
            metadata["ownerReferences"] = [owner | {"controller": True}] if self.route.uid else []
        return generated

    def _refuse_unwritable(self, key: Key) -> None:
        if key in self.failures:
            raise RefusalError("ApplyFailed", f"cannot write {key.kind} {key.name}: {self.failures[key]}")
        if key.kind in OFFERED_KINDS:
            return
        kind = registry.KINDS[key.kind]
        coverage = self.snapshot.coverage(kind, key.namespace)
        if coverage is Coverage.NOT_INSTALLED:
            raise writing.unsupported(f"this rule needs a {kind.name}: install the CRD {kind.resource}")
        if coverage is Coverage.UNREADABLE:
            raise RefusalError(
                "ApplyFailed", f"routekeeper may not list and watch {kind.resource}: grant that"
            )
        live = self.snapshot.get(key)
        if live and not (live.route_owner and live.route_owner.uid == self.route.uid):
            raise RefusalError(
                "NameTaken",
                f"{key.kind} {key.name} exists and is not this route's: delete it, or rename the route",
            )
        if live and live.deleting:
            raise RefusalError(
                "ApplyFailed", f"{key.kind} {key.name} is being deleted, and waits for a finalizer"
            )


def _precedence(rule: route_spec.Rule) -> tuple[int, bool, bool, str, str]:
    return (-len(rule.prefix), not rule.exact, rule.hosts[0].startswith("*"), rule.path, rule.name)


def _claim_problems(
    rule: route_spec.Rule, rivals: Mapping[str, Rival], unsafe: Mapping[str, str]
) -> Collection[RefusalError]:
    if rivals:
        host, rival = next(iter(rivals.items()))
        return [
            writing.conflict(
                f"{host}{rule.path} is taken by {rival.name}: remove it there, or change it here{rival.hint}"
            )
        ]
    return [
        RefusalError(
            "Withheld",
            f"not served on {host}, where it would get the requests for {longer}",
        )
        for host, longer in list(unsafe.items())[:1]
    ]


def _is_entry(generated: Json) -> bool:
    return marks.CLAIM in generated["metadata"]["annotations"]


def _is_fence(generated: Json) -> bool:
    return marks.FENCE in generated["metadata"]["annotations"]

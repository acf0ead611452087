"""Rules that get no request: another rule takes them all, or the path is a pattern that is read as text."""

from collections.abc import Iterator

from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import FieldPath
from routekeeper.diagnosis import catalogue
from routekeeper.diagnosis.rules import Stage, rule
from routekeeper.diagnosis.rules.backends import services
from routekeeper.diagnosis.rules.own_kinds.subject import OwnKindSubject
from routekeeper.dialects import detect, own_kinds, tables
from routekeeper.dialects.contract import facts
from routekeeper.dialects.contract.faults import Fault, Severity, error_if, quoted
from routekeeper.routing import index, paths, sources
from routekeeper.routing.route import Entry, Match, Route, Rule
from routekeeper.routing.table import Table

_ByPath = dict[str, list[Entry]]

_ANY_PATH = (".*", "/.*", "^/.*", "^.*$", "^/.*$", "^/")
_MOST_COMPARED = 100
"""Rules with one and the same path, which differ only in their conditions."""


@rule(OwnKindSubject, Stage.PATHS)
def literal_patterns(subject: OwnKindSubject) -> Iterator[Fault]:
    rules = subject.route.rules
    dead = [each for each in rules if each.match is not Match.REGEX and _looks_like_pattern(each.path)]
    alive = (
        {each.backends[0].target for each in rules if each.backends and each not in dead} if dead else set()
    )
    for each in dead:
        yield Fault(
            "PathNeverMatches",
            f"Path {quoted(each.path)} looks like a pattern, but {subject.reader.title} compares it as plain text. "
            "Use a plain prefix, or the match for regular expressions where the kind has one.",
            each.path_field,
            error_if(bool(each.backends) and each.backends[0].target not in alive),
        )


def _looks_like_pattern(path: str) -> bool:
    # A dialect that has placeholders in braces reports those itself.
    return "{" not in path and ("*" in path or ".+" in path or path.startswith("^"))


@rule(OwnKindSubject, Stage.CONFLICTS)
def shadowed(subject: OwnKindSubject) -> Iterator[Fault]:
    snapshot, route = subject.snapshot, subject.reader.route
    if len(route.rules) < 2 and not (subject.reader.shares_hosts or route.is_part or route.includes):
        return
    rivals = _Rivals(snapshot, tables.of_route(snapshot, route)[0], subject.reader.shares_hosts)
    outcomes: dict[FieldPath, list[tuple[Entry, Entry | None]]] = {}
    for served in sources.as_served(snapshot, route):
        for entry in served.entries():
            outcomes.setdefault(entry.field, []).append((entry, rivals.winner_over(entry)))
    for each in outcomes.values():
        lost = [(entry, winner) for entry, winner in each if winner]
        if lost and not _is_left_out(snapshot, lost[0][0]):
            yield _fault(subject, rivals.table, *lost[0], is_whole=len(lost) == len(each))


class _Rivals:
    def __init__(self, snapshot: Snapshot, table: Table, shares_hosts: bool) -> None:
        self.snapshot, self.table, self._shares_hosts = snapshot, table, shares_hosts
        self._known: dict[tuple[str, views.Key], _ByPath] = {}

    def winner_over(self, entry: Entry) -> Entry | None:
        """A rule that takes, or may take, every request of this one."""
        matcher, host = self.table.matcher, entry.rule.host.lower()
        wider = [] if matcher.picks_host_first else [*self.table.wildcards_over(host), ""]
        for place in dict.fromkeys((host, *wider)):
            by_path = self._on(place, entry)
            if len(by_path) > len(path := entry.rule.path):
                starts = [path[:end] for end in range(len(path) + 1)] + ["/"]
            else:
                starts = list(by_path)
            for other in (each for start in starts for each in by_path.get(start, ())[:_MOST_COMPARED]):
                if self._beats(other, entry):
                    return other
        return None

    def _on(self, host: str, entry: Entry) -> _ByPath:
        snapshot, root, path = self.snapshot, entry.route.root, entry.rule.path
        if self._shares_hosts and index.is_crowded(snapshot, host):
            # Remembered, because every route asks for the rules without a host.
            name = ("rules-by-path", self.table.name, host, index.stem_of(path))
            return snapshot.memo(name, lambda: _by_path(self.table.leading_to(host, path), host))
        if (host, root.key) not in self._known:
            if self._shares_hosts:
                routes = self.table.routes_on(host)
            else:
                routes = sources.with_parts(snapshot, sources.route_of(root.view))
            self._known[host, root.key] = _by_path(routes, host)
        return self._known[host, root.key]

    def _beats(self, other: Entry, entry: Entry) -> bool:
        matcher = self.table.matcher
        is_same_item = (other.route.key, other.field) == (entry.route.key, entry.field)
        if (is_same_item and other.rule.priority <= entry.rule.priority) or not _covers(
            other.rule, entry.rule
        ):
            return False
        first = matcher.comes_first(other, entry)
        if first is None:
            # Of two equal rules, only the younger is told.
            is_younger = (entry.view.seniority, entry.rule.position) > (
                other.view.seniority,
                other.rule.position,
            )
            first = is_younger or not _covers(entry.rule, other.rule)
        return first and matcher.served_wherever(other, entry) and not _is_left_out(self.snapshot, other)


def _by_path(routes: list[Route], host: str) -> _ByPath:
    found: _ByPath = {}
    for route in routes:
        for each in route.rules_on(host):
            found.setdefault("/" if _takes_any_path(each) else each.path, []).append(Entry(route, each))
    return found


def _takes_any_path(rule: Rule) -> bool:
    if rule.match is Match.REGEX:
        return rule.path in _ANY_PATH
    return rule.path in ("", "/") and rule.match is not Match.EXACT


def _covers(wide: Rule, narrow: Rule) -> bool:
    if wide.is_default or not {*wide.conditions, *wide.checks} <= {*narrow.conditions, *narrow.checks}:
        return False
    if wide.host and not narrow.host:
        return False
    if _takes_any_path(wide) or (wide.path, wide.match) == (narrow.path, narrow.match):
        return True
    if narrow.match is Match.REGEX:
        return False
    if wide.match is Match.TEXT_PREFIX:
        return narrow.path.startswith(wide.path)
    return wide.match is Match.PREFIX and narrow.path != wide.path and paths.covers(wide.path, narrow.path)


def _is_left_out(snapshot: Snapshot, entry: Entry) -> bool:
    view = entry.view
    if isinstance(view, views.Ingress):
        return not detect.serving(snapshot, view).is_served
    if view.deleting or view.kind not in own_kinds.DIALECT_OF_KIND:
        return True
    route = sources.route_of(view)
    fields = sources.remembered(snapshot, route, "left-out", lambda: _left_out(snapshot, route))
    return () in fields or entry.field in fields


def _left_out(snapshot: Snapshot, route: Route) -> set[FieldPath]:
    """The fields of the rules that the controller leaves out. An empty one stands for all."""
    subject = OwnKindSubject(snapshot, route)
    found: set[FieldPath] = set()
    for fault in (*subject.reader.rejections(), *services.faults(subject)):
        drops = fault.drops or subject.reader.drops(fault.code)
        if drops and catalogue.severity_of(fault) is Severity.ERROR:
            places = fault.backend.fields if fault.backend else (fault.path,)
            found |= {place[:3] if drops == "path" else () for place in places}
    return found


def _fault(subject: OwnKindSubject, table: Table, entry: Entry, winner: Entry, *, is_whole: bool) -> Fault:
    reader, rule = subject.reader, entry.rule
    is_own, is_twin = winner.route.key == entry.route.key, _covers(rule, winner.rule)
    is_certain = table.matcher.comes_first(winner, entry) is not None
    rival = (
        f"Another rule of this {entry.view.kind}, {winner},"
        if is_own
        else f"{winner.route.key}, with {winner},"
    )
    differs = _outcome(rule) != _outcome(winner.rule)
    breaks = is_whole and differs and (is_certain or is_twin) and not reader.yields_on_purpose(entry, winner)
    return Fault(
        "RouteConflict" if is_twin else "RouteShadowed",
        f"{rival} {'takes' if is_certain else 'may take'} every request for {entry}. "
        + ("" if differs else "Both lead to the same place, but only one's settings apply. ")
        + reader.shadow_advice(entry, winner),
        rule.path_field,
        error_if(breaks and "$" not in rule.host and not isinstance(winner.view, views.Ingress)),
        facts.Conflict(winner.route.key),
    )


def _outcome(rule: Rule) -> object:
    return {each.target for each in rule.backends}, rule.redirect, rule.fixed_status

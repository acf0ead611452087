"""The rules that came close to taking the request."""

import difflib
from collections.abc import Iterator

from routekeeper.dialects.contract import marks
from routekeeper.dialects.contract.matching import Entry, Standing
from routekeeper.explain.choosing import Contest
from routekeeper.explain.faults import Faults
from routekeeper.explain.model import Miss

_ALIKE = 0.9
_HOSTS_SUGGESTED = 3


def rule_text(entry: Entry) -> str:
    if not (rule := entry.rule):
        return "default backend"
    return f"{rule.host or '(any host)'} {rule.path or '/'} ({rule.path_type or 'ImplementationSpecific'})"


def near_misses(contests: list[Contest], faults: Faults) -> list[Miss]:
    """Rules that match but lose come first, then other paths of the host, then hosts that nearly fit."""
    found = sorted(_candidates(contests, faults), key=lambda each: each[0])
    return [Miss(entry.ingress.key, entry.field, rule_text(entry), why) for _, entry, why in found]


def _candidates(contests: list[Contest], faults: Faults) -> Iterator[tuple[int, Entry, str]]:
    near_hosts = _near_hosts(contests)
    for contest in contests:
        is_chosen = contest is contests[0]
        for standing in contest.standings:
            entry = standing.entry
            if is_chosen and any(_same(standing, own) for own in (contest.shown, contest.dropped)):
                continue
            if marks.FENCE in entry.ingress.annotations:
                continue
            if not is_chosen and contest.served and standing is contest.served[0]:
                yield 0, entry, "it matches on another controller; which one a client reaches depends on DNS"
            elif standing.fit.matches:
                yield 0, entry, contest.why_not(standing, faults)
            elif contest.matcher.entry_level(entry) is not None:
                yield 1, entry, standing.fit.why
            elif entry.rule and entry.rule.host in near_hosts:
                yield 2, entry, standing.fit.why


def _same(standing: Standing, other: Standing | None) -> bool:
    return bool(
        other and standing.entry.ingress is other.entry.ingress and standing.entry.rule == other.entry.rule
    )


def _near_hosts(contests: list[Contest]) -> set[str]:
    if not contests:
        return set()
    wanted = contests[0].matcher.request.host
    hosts = {host for contest in contests for ingress in contest.matcher.ingresses for host in ingress.hosts}
    near = {host for host in hosts if host.startswith("*.") and f".{wanted}".endswith(host[1:])}
    if wanted not in hosts:
        near |= hosts & {f"www.{wanted}", wanted.removeprefix("www.")}
        near.update(difflib.get_close_matches(wanted, sorted(hosts), _HOSTS_SUGGESTED, _ALIKE))
    return near

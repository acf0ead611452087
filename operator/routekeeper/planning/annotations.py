"""`spec.annotations`: which keys may pass, and which children get them."""

import fnmatch
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from routekeeper.cluster import kinds
from routekeeper.dialects import detect
from routekeeper.dialects.contract.marks import Claim
from routekeeper.dialects.contract.writing import Writer, unsupported
from routekeeper.dialects.shared import objects
from routekeeper.planning.children import Child, RulePlan

_DNS_RECORDS = ("external-dns.alpha.kubernetes.io/",)
ONCE_PER_HOSTS = (*objects.CERTIFICATE_REQUESTS, *_DNS_RECORDS)
"""Two Ingresses with these would order two certificates, or fight over one record."""
_KEY = re.compile(r"([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?", re.ASCII)
_PLAIN_VALUE = re.compile(r"[-\w .,:/*@=+]*", re.ASCII)


def vet(annotations: Mapping[str, str], writer: Writer, allowed_by_admin: Sequence[str]) -> None:
    for key, value in sorted(annotations.items()):
        if not _KEY.fullmatch(key):
            raise unsupported(f"spec.annotations: {key!r} is not a valid annotation key")
        if key.startswith(f"{kinds.GROUP}/") or key == detect.CLASS_ANNOTATION:
            raise unsupported(f"spec.annotations: {key} is routekeeper's to set: remove it")
        if any(fnmatch.fnmatchcase(key, pattern) for pattern in allowed_by_admin):
            continue
        if key not in writer.allowed_annotations and not key.startswith(ONCE_PER_HOSTS):
            raise unsupported(
                f"spec.annotations: {key} is not on the allowlist for {writer.dialect.name}: remove it,"
                " or have an administrator add it to --annotation-allow"
            )
        if not _PLAIN_VALUE.fullmatch(value):
            raise unsupported(
                f"spec.annotations: the value of {key} may hold only letters, digits, spaces and - _ . , : / * @ = +"
            )


def pass_on(annotations: Mapping[str, str], children: Iterable[Child]) -> tuple[Child, ...]:
    """Adds the keys that every routing object gets."""
    extra = {key: value for key, value in sorted(annotations.items()) if not key.startswith(ONCE_PER_HOSTS)}

    def with_extra(entry: Child) -> Child:
        for key, value in extra.items():
            # A writer may itself have put the author's list in front of its own.
            if not f"{entry.annotations.get(key, value)},".startswith(f"{value},"):
                raise unsupported(f"spec.annotations: {key} contradicts the route's own fields: remove it")
        passed_on = entry.marks._replace(passed_on=tuple(extra))
        return replace(entry, annotations={**extra, **entry.annotations}, marks=passed_on)

    return tuple(with_extra(child) if extra and child.marks.claim else child for child in children)


def place_once(annotations: Mapping[str, str], rules: Sequence[RulePlan]) -> list[RulePlan]:
    """Gives the once-only keys to the shortest path of each set of hosts. `rules` has the longest path first."""
    once = {key: value for key, value in annotations.items() if key.startswith(ONCE_PER_HOSTS)}
    carriers = {planned.rule.hosts: planned for planned in rules if planned.entries}
    return [_carrying(once if carriers.get(each.rule.hosts) is each else {}, each) for each in rules]


def _carrying(once: Mapping[str, str], planned: RulePlan) -> RulePlan:
    children: list[Child] = []
    seen: set[Claim] = set()
    for child in planned.children:
        if child.is_fence or not (claim := child.marks.claim):
            children.append(child)
            continue
        own = {key: value for key, value in child.annotations.items() if not key.startswith(ONCE_PER_HOSTS)}
        if claim not in seen:
            # Where a dialect splits a rule by host, each part needs its record, but not a certificate.
            own |= {key: value for key, value in once.items() if not seen or key.startswith(_DNS_RECORDS)}
            seen.add(claim)
        children.append(replace(child, annotations=own))
    return replace(planned, children=tuple(children))

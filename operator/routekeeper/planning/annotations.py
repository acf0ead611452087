"""`spec.annotations`: which keys may pass, and which children get them."""

import fnmatch
import re
from collections.abc import Iterable, Mapping, Sequence

from routekeeper.cluster import kinds
from routekeeper.cluster.views import Json
from routekeeper.dialects import detect
from routekeeper.dialects.contract import marks
from routekeeper.dialects.contract.writing import Writer, unsupported
from routekeeper.dialects.shared import objects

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


def pass_on(annotations: Mapping[str, str], entry: Json) -> None:
    """Adds the keys that every routing object gets."""
    own = entry["metadata"]["annotations"]
    extra = {key: value for key, value in sorted(annotations.items()) if not key.startswith(ONCE_PER_HOSTS)}
    for key, value in extra.items():
        # A writer may itself have put the author's list in front of its own.
        if not f"{own.setdefault(key, value)},".startswith(f"{value},"):
            raise unsupported(f"spec.annotations: {key} contradicts the route's own fields: remove it")
    if extra:
        own[marks.PASSED_ON] = ",".join(extra)


def place_once(annotations: Mapping[str, str], rules: Iterable[tuple[tuple[str, ...], list[Json]]]) -> None:
    """Gives the once-only keys to the first rule of each set of hosts. `rules` has hosts and routing objects."""
    once = {key: value for key, value in annotations.items() if key.startswith(ONCE_PER_HOSTS)}
    served: set[tuple[str, ...]] = set()
    for hosts, entries in rules:
        remaining = {} if hosts in served else once
        claims_seen = set()
        for entry in entries:
            served.add(hosts)
            own = entry["metadata"]["annotations"]
            for key in [key for key in own if key.startswith(ONCE_PER_HOSTS)]:
                del own[key]
            if own[marks.CLAIM] not in claims_seen:
                claims_seen.add(own[marks.CLAIM])
                own.update(remaining)
                # Where a dialect splits a rule by host, each part needs its record, but not a certificate.
                remaining = {key: value for key, value in remaining.items() if key.startswith(_DNS_RECORDS)}

"""The label and annotations by which routekeeper knows what each generated object is for."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from routekeeper.cluster.kinds import GROUP

ROUTE_LABEL = f"{GROUP}/route"
RULE = f"{GROUP}/rule"
DIALECT = f"{GROUP}/dialect"
CLAIM = f"{GROUP}/claim"
"""On the objects that attract requests: which ones, however the dialect had to spell that."""
FENCE = f"{GROUP}/fence"
"""On objects that exist to answer an error, so that a shorter external rule does not get the request."""
GUARD = "guard"
"""The value of FENCE where the path is another route's. Such a fence gives way to anybody."""
PASSED_ON = f"{GROUP}/annotations"
"""The keys that came from `spec.annotations`."""
UPSTREAM = f"{GROUP}/upstream"
ADDRESSES = f"{GROUP}/addresses"
ADDRESSES_OF = f"{GROUP}/addresses-of"
"""On an EndpointSlice: the DNS name that it follows."""
PARTS = f"{GROUP}/parts"
"""On an object that several rules share, in place of RULE, CLAIM and FENCE: a line for each."""
ALL = frozenset({PARTS, RULE, DIALECT, CLAIM, FENCE, PASSED_ON, UPSTREAM, ADDRESSES, ADDRESSES_OF})


class Claim(NamedTuple):
    class_name: str
    path_type: str
    path: str
    hosts: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.class_name} {self.path_type} {self.path} {','.join(self.hosts)}"

    def on(self, hosts: Iterable[str]) -> "Claim":
        return self._replace(hosts=tuple(hosts))


class Part(NamedTuple):
    rule: str
    is_fence: bool
    sizes: tuple[int, ...]
    """How many items it adds to each of the object's lists."""
    claim: Claim

    def __str__(self) -> str:
        return f"{self.rule} {'fence' if self.is_fence else 'route'} {','.join(map(str, self.sizes))} {self.claim}"


_PART = re.compile(r"^(\S+) (fence|route) ([0-9]{1,4}(?:,[0-9]{1,4})*) (.*)$", re.MULTILINE)


def parts_of(annotations: Mapping[str, str]) -> list[Part]:
    """What each rule has in a routing object, shared or not."""
    if claim := claim_of(annotations):
        return [Part(annotations.get(RULE, ""), FENCE in annotations, (), claim)]
    return [
        Part(rule, role == "fence", tuple(map(int, sizes.split(","))), claim)
        for rule, role, sizes, text in _PART.findall(annotations.get(PARTS, ""))
        if (claim := claim_of({CLAIM: text}))
    ]


def is_guard(annotations: Mapping[str, str]) -> bool:
    return annotations.get(FENCE) == GUARD


def claim_of(annotations: Mapping[str, str]) -> Claim | None:
    parts = annotations.get(CLAIM, "").split(" ")
    return Claim(parts[0], parts[1], parts[2], tuple(parts[3].split(","))) if len(parts) == 4 else None

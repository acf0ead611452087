"""The label and annotations by which routekeeper knows what each generated object is for."""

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
PASSED_ON = f"{GROUP}/annotations"
"""The keys that came from `spec.annotations`."""
UPSTREAM = f"{GROUP}/upstream"
ADDRESSES = f"{GROUP}/addresses"
ADDRESSES_OF = f"{GROUP}/addresses-of"
"""On an EndpointSlice: the DNS name that it follows."""
ALL = frozenset({RULE, DIALECT, CLAIM, FENCE, PASSED_ON, UPSTREAM, ADDRESSES, ADDRESSES_OF})


class Claim(NamedTuple):
    class_name: str
    path_type: str
    path: str
    hosts: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.class_name} {self.path_type} {self.path} {','.join(self.hosts)}"

    def on(self, hosts: Iterable[str]) -> "Claim":
        return self._replace(hosts=tuple(hosts))


def claim_of(annotations: Mapping[str, str]) -> Claim | None:
    parts = annotations.get(CLAIM, "").split(" ")
    return Claim(parts[0], parts[1], parts[2], tuple(parts[3].split(","))) if len(parts) == 4 else None

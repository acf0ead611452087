"""`explain --probe`: real requests, as further hops."""

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.explain.model import Explanation, Hop, State
from routekeeper.planning.policy import UpstreamPolicy
from routekeeper.probe.once import probe_url

_TITLES = {
    "dns": "Probe of DNS",
    "upstream": "Probe of the backend",
    "controller": "Probe through the controller",
}
_STATES = {True: State.OK, False: State.FAILED, None: State.UNKNOWN}


def hops(snapshot: Snapshot, url: str, explanation: Explanation, policy: UpstreamPolicy) -> list[Hop]:
    if not (entry := explanation.entry):
        return [Hop("probe", "Not probed", State.UNKNOWN, ["No rule says where to send the request."])]
    return [
        Hop("probe", f"{_TITLES[step.hop]}: {step.reason}", _STATES[step.ok], [step.message])
        for step in probe_url(snapshot, url, entry, policy)
    ]

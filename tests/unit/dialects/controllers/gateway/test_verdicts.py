"""What a Gateway reports of the routes that routekeeper wrote."""

import pytest

from routekeeper.planning import verdicts
from tests.gateways import NOON, PARTNER, on_gateway, site
from tests.planning import converge, of_kind, reasons, view_of


@pytest.mark.parametrize(
    ("conditions", "reason"),
    [
        ([{"type": "Accepted", "status": "True"}], None),
        ([{"type": "Accepted", "status": "True", "observedGeneration": 1}], "Pending"),
        ([{"type": "Accepted", "status": "Unknown"}], "Pending"),
        ([{"type": "Accepted", "status": "False", "reason": "no good!"}], "NotAccepted"),
        (
            [{"type": "Accepted", "status": "True"}, {"type": "ResolvedRefs", "status": "False"}],
            "BackendNotUsable",
        ),
        (
            [
                {"type": "Accepted", "status": "True"},
                {"type": "PartiallyInvalid", "status": "True", "reason": "UnsupportedValue"},
            ],
            "UnsupportedValue",
        ),
        ("garbage", "Pending"),
    ],
)
def test_only_a_current_verdict_counts(conditions, reason):
    snapshot = site()
    planned = converge(snapshot, on_gateway(PARTNER))
    (entry,) = of_kind(planned, "HTTPRoute")
    report = {"parentRef": {"name": "edge"}, "conditions": conditions}
    snapshot.put(view_of(entry | {"status": {"parents": [report]}}, generation=2))
    planned, wait = verdicts.add(planned, snapshot, NOON)
    assert wait == (verdicts.PATIENCE if reason == "Pending" else None)
    assert reasons(planned) == ([reason] if reason else [])

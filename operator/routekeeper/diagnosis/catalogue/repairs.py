"""Codes that come from the history of repairs, not from a rule."""

from routekeeper.diagnosis.catalogue.entry import Entry, routed
from routekeeper.dialects.contract.faults import Severity

REVERTED = Entry(
    "RepairReverted",
    Severity.WARNING,
    "Someone put back a fault that was repaired",
    "Usually a pipeline applied the old manifest again. routekeeper does not fight another writer, so it does "
    "not make that repair a second time.",
    "The route is broken as it was before the repair.",
    "Make the change in the manifest that the Ingress comes from.",
    routed(service="old-name"),
    routed(),
)
ENTRIES = (REVERTED,)

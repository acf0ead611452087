"""Codes that come from the operator's repairs and probes, not from a rule."""

from routekeeper.diagnosis.catalogue.entry import Entry, external, routed
from routekeeper.dialects.contract.faults import Severity

REVERTED = Entry(
    "RepairReverted",
    Severity.WARNING,
    "Someone put back a fault that was repaired",
    "Usually a pipeline applied the old manifest again. routekeeper does not fight another writer, so it does "
    "not make that repair a second time.",
    "The route is broken as it was before the repair.",
    "Make the change in the manifest that the route comes from.",
    routed(service="old-name"),
    routed(),
)
UNHEALTHY = Entry(
    "RouteUnhealthy",
    Severity.ERROR,
    "The operator has seen requests to the route fail",
    "The route's condition `Healthy` is False. `check` sends no request itself: on a cluster it repeats the"
    " operator's reason, and says since when it has held.",
    "Errors or time-outs, on all requests or on some.",
    "Follow the message. `routekeeper explain --probe URL` shows the hop that fails.",
    external("gone.example.net"),
    external(),
)
ENTRIES = (REVERTED, UNHEALTHY)

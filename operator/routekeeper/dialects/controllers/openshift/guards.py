"""The guards of OpenShift's router: a list of addresses in an annotation of the Route."""

from collections.abc import Iterable

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects.contract.faults import annotation_path
from routekeeper.dialects.contract.guards import Guard, GuardRules, Sort, is_set
from routekeeper.routing.route import Route

_ALLOW_LISTS = ("haproxy.router.openshift.io/ip_allowlist", "haproxy.router.openshift.io/ip_whitelist")


class RouterGuards(GuardRules):
    def in_spec(self, snapshot: Snapshot, route: Route) -> Iterable[Guard]:
        for key in _ALLOW_LISTS:
            if is_set(Sort.ALLOW_LIST, value := route.view.annotations.get(key, "")):
                yield Guard(Sort.ALLOW_LIST, key, value, route.key, annotation_path(key))


GUARDS = RouterGuards()

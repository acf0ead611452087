"""The guards of GKE Ingress. Identity-Aware Proxy and Cloud Armor are set in a Service's BackendConfig."""

from routekeeper.dialects.contract.guards import GuardRules, Sort


class GKEGuards(GuardRules):
    sorts = {"backend-config": Sort.UNREAD}


GUARDS = GKEGuards()

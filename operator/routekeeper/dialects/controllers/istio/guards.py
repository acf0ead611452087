"""A VirtualService states no guards: Istio keeps those in policies on workloads, which are not read."""

from routekeeper.dialects.contract.guards import GuardRules

GUARDS = GuardRules()

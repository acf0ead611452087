# Recorded from the release. See ../README.md.
RoutekeeperAbsent: [severity critical]
RoutekeeperCertificateExpiring: [severity warning]
RoutekeeperReconcileErrors: [severity warning]
RoutekeeperRepairReverted: [severity warning]
RoutekeeperRouteNotHealthy: [severity warning]
RoutekeeperRouteNotReady: [severity warning]
RoutekeeperRouteUnknown: [severity info]
RoutekeeperWatchStale: [severity warning]

# Recorded from the release. See ../README.md.
names: [routekeeper.io/controller, routekeeper.io/hand-over-to, routekeeper.io/ignore, routekeeper.io/parts, routekeeper.io/probe, routekeeper.io/probe-address, routekeeper.io/probe-path, routekeeper.io/repair, routekeeper.io/repairs, routekeeper.io/route]

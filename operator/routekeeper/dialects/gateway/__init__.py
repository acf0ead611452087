"""Gateway API, in the form that every implementation accepts."""

from routekeeper.dialects.base import Dialect

DIALECT = Dialect("gateway", "Gateway API", reads_ingresses=False)

"""Contour (projectcontour/contour)."""

from routekeeper.dialects.base import Dialect

DIALECT = Dialect(
    "contour",
    "Contour",
    controllers=("projectcontour.io",),
    class_names=("contour",),
    external_name_switch="enableExternalNameService",
    images=("projectcontour/contour", "bitnami/contour"),
    annotation_prefixes=("projectcontour.io/",),
)

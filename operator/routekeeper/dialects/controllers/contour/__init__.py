"""Contour (projectcontour/contour)."""

from routekeeper.cluster.kinds import Kind
from routekeeper.dialects.contract.identity import Dialect

HTTP_PROXY = Kind("HTTPProxy", "projectcontour.io/v1", "httpproxies")

DIALECT = Dialect(
    "contour",
    "Contour",
    controllers=("projectcontour.io",),
    class_names=("contour",),
    external_name_switch="enableExternalNameService",
    images=("projectcontour/contour", "bitnami/contour"),
    kinds=(HTTP_PROXY,),
    annotation_prefixes=("projectcontour.io/",),
)

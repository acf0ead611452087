"""Contour (projectcontour/contour)."""

from routekeeper.dialects.contract.identity import Dialect
from routekeeper.routing.sources import http_proxy

HTTP_PROXY = http_proxy.KIND

DIALECT = Dialect(
    "contour",
    "Contour",
    controllers=("projectcontour.io",),
    class_names=("contour",),
    external_name_switch="enableExternalNameService",
    images=("projectcontour/contour", "bitnami/contour"),
    proxy_images=("envoy",),
    kinds=(HTTP_PROXY,),
    annotation_prefixes=("projectcontour.io/",),
)

"""OpenShift's router (openshift/router). Its Routes are diagnosed, and nothing is written for it."""

from routekeeper.dialects.contract.identity import Dialect
from routekeeper.routing.sources import openshift_route

DIALECT = Dialect(
    "openshift",
    "OpenShift's router",
    kinds=(openshift_route.KIND,),
    route_kinds=(openshift_route.KIND,),
    reads_ingresses=False,
    is_target=False,
)

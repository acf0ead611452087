"""GKE Ingress (kubernetes/ingress-gce). Only the class annotation selects it."""

from routekeeper.cluster.kinds import Kind
from routekeeper.dialects.contract.identity import Dialect

FRONTEND_CONFIG = Kind("FrontendConfig", "networking.gke.io/v1beta1", "frontendconfigs")
BACKEND_CONFIG = Kind("BackendConfig", "cloud.google.com/v1", "backendconfigs")

DIALECT = Dialect(
    "gke",
    "GKE Ingress",
    class_names=("gce", "gce-internal", "gce-regional-external", "gce-multi-cluster"),
    kinds=(FRONTEND_CONFIG, BACKEND_CONFIG),
    runs_outside=True,
    annotation_prefixes=("cloud.google.com/", "networking.gke.io/", "ingress.gcp.kubernetes.io/"),
)

"""GKE Ingress (kubernetes/ingress-gce). Only the class annotation selects it."""

from routekeeper.dialects.base import Dialect

DIALECT = Dialect(
    "gke",
    "GKE Ingress",
    class_names=("gce", "gce-internal", "gce-regional-external", "gce-multi-cluster"),
    annotation_prefixes=("cloud.google.com/", "networking.gke.io/", "ingress.gcp.kubernetes.io/"),
)

"""AWS Load Balancer Controller (kubernetes-sigs/aws-load-balancer-controller)."""

from routekeeper.dialects.contract.identity import Dialect

DIALECT = Dialect(
    "alb",
    "AWS Load Balancer Controller",
    controllers=("ingress.k8s.aws/alb",),
    class_names=("alb",),
    images=("aws-load-balancer-controller",),
    runs_outside=True,
    annotation_prefixes=("alb.ingress.kubernetes.io/",),
)

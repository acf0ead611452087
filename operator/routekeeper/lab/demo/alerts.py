"""The demo's step on probes and alerts."""

from routekeeper.lab.demo.tour import NAMESPACE, Tour
from routekeeper.lab.prometheus import Prometheus
from routekeeper.lab.waiting import eventually
from routekeeper.monitoring import alerts

_ALERT = "RoutekeeperRouteNotHealthy"
_ROUTE = """
apiVersion: routekeeper.io/v1alpha1
kind: ExternalRoute
metadata: {name: payments}
spec:
  ingressClassName: traefik
  hosts: [payments.example.com]
  rules:
    - external:
        url: https://pay.partner.test
        tls: {caBundle: LAB_CA}
      healthCheck: {interval: 1s}  # The default is 30s.
"""


def fire_alert(tour: Tour) -> None:
    """A partner goes down, and an alert says why"""
    lab = tour.lab
    tour.say("routekeeper proves each route with real requests, to the upstream and through the controller:")
    partner = lab.upstream("pay.partner.test")
    tour.apply(_ROUTE)
    prometheus = Prometheus(lab, [tour.operator], alerts.rule_file())
    lab.wait_for("ExternalRoute", "payments", NAMESPACE, "Serving")
    tour.say(
        "Prometheus has the shipped alert rules, with their hold times cut to a second. Now the partner stops."
    )
    partner.stop()
    alert = prometheus.wait_for(_ALERT, name="payments", reason="ConnectionRefused")
    tour.say(f"FIRING {_ALERT}: {alert['annotations']['description']}")
    message = '{.status.conditions[?(@.type=="Healthy")].message}'
    tour.run(f"kubectl get externalroute payments -o jsonpath='{message}'", "refuses connections")
    partner.start()
    eventually(lambda: not prometheus.firing(_ALERT, name="payments"), "the alert to resolve")
    tour.say("The partner is back, and the alert has resolved.")
    prometheus.stop()

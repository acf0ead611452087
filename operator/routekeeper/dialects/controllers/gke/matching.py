"""GKE passes an ImplementationSpecific path to the URL map as written: exact, unless it ends in /*."""

from routekeeper.cluster.views import Ingress, IngressPath
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.matching import Entry, Fit, Matcher

_CERTIFICATES = ("networking.gke.io/managed-certificates", "ingress.gcp.kubernetes.io/pre-shared-cert")


class GkeMatcher(Matcher):
    wildcard_spans_labels = True

    def entry_level(self, entry: Entry) -> int | None:
        level = super().entry_level(entry)
        return matching.ANY_HOST if level is None and not entry.rule else level

    def specific_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        if not rule.path or rule.path.endswith("/*"):
            return matching.text_prefix(rule.path.removesuffix("*"), self.request.path)
        if rule.path == self.request.path:
            return Fit(True)
        return Fit(False, "on GKE an ImplementationSpecific path is exact unless it ends in /*")

    def set_aside(self, entry: Entry) -> str:
        ingress = entry.ingress
        has_certificate = ingress.tls or any(ingress.annotations.get(key) for key in _CERTIFICATES)
        if self.request.scheme == "https" and not has_certificate:
            return "it has no certificate, so it is served over plain HTTP only"
        refuses_http = ingress.annotations.get("kubernetes.io/ingress.allow-http") == "false"
        return "ingress.allow-http is false" if refuses_http and self.request.scheme == "http" else ""


MATCHER = GkeMatcher

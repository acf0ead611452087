"""Importing from Contour's Ingresses."""

from routekeeper.dialects.contract.importing import UNITS, Importer, seconds
from routekeeper.dialects.contract.vocabulary import words


class ContourImporter(Importer):
    translated = words("response-timeout")
    upstream_names = words("upstream-protocol.tls upstream-protocol.h2 upstream-protocol.h2c")
    vital = words("tls-cert-namespace websocket-routes")

    def refuses_http(self) -> bool:
        return self.ingress.annotations.get("kubernetes.io/ingress.allow-http") == "false"

    def timeout(self) -> float | None:
        stated = self.get("response-timeout")
        return float("inf") if stated in ("infinity", "infinite") else seconds(stated, UNITS)


IMPORTER = ContourImporter

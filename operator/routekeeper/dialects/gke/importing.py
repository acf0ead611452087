"""Importing from GKE's Ingresses, each of which is a load balancer with an address of its own."""

from routekeeper.dialects.importing import Importer, Level
from routekeeper.dialects.reading import Upstream
from routekeeper.dialects.vocabulary import words


class GKEImporter(Importer):
    upstream_names = words("app-protocols")
    guards = words("backend-config")
    vital = words("managed-certificates pre-shared-cert v1beta1.FrontendConfig")

    def refuses_http(self) -> bool:
        return self.ingress.annotations.get("kubernetes.io/ingress.allow-http") == "false"

    def upstream(self) -> Upstream:
        self.note(
            Level.BLOCKER, "the route gets a load balancer with a new address: move DNS before deleting this"
        )
        return super().upstream()


IMPORTER = GKEImporter

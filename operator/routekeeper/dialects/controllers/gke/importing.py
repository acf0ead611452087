"""Importing from GKE's Ingresses, each of which is a load balancer with an address of its own."""

from routekeeper.cluster import loose, views
from routekeeper.dialects.contract.importing import Importer, Level
from routekeeper.dialects.contract.vocabulary import words
from routekeeper.dialects.controllers.gke import FRONTEND_CONFIG

_FRONTEND = "v1beta1.FrontendConfig"


class GKEImporter(Importer):
    upstream_names = words("app-protocols")
    vital = words(f"managed-certificates pre-shared-cert {_FRONTEND}")

    def keeps_address(self) -> bool:
        return False

    def _frontend(self) -> views.Resource | None:
        return self.reader.snapshot.resource(FRONTEND_CONFIG, self.ingress.namespace, self.get(_FRONTEND))

    def redirects(self) -> bool:
        frontend = self._frontend()
        return bool(frontend and loose.dig(frontend.spec, "redirectToHttps").get("enabled"))

    def remainder(self, holder: views.View, name: str, value: str) -> str | None:
        if name == _FRONTEND and (frontend := self._frontend()):
            for field in frontend.spec.keys() - {"redirectToHttps"}:
                self.note(Level.DROPPED, f"a route has no {field}", frontend)
            return None
        if name == "pre-shared-cert" and self.get("managed-certificates"):
            return None  # Google's controller wrote it.
        return super().remainder(holder, name, value)


IMPORTER = GKEImporter

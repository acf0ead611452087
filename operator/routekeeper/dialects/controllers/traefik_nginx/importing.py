"""Importing from Traefik's NGINX provider."""

from routekeeper.dialects.controllers.ingress_nginx.importing import NginxAnnotationImporter
from routekeeper.dialects.shared import path_patterns


class TraefikNginxImporter(NginxAnnotationImporter):
    def rewritten(self, request: str) -> str | None:
        """Unlike ingress-nginx, it replaces only the part that matched."""
        target, path = self.get("rewrite-target").strip(), self.path.path or "/"
        if not target or target == path:
            return request
        result = path_patterns.substitute(f"(?i){path}", target, request)
        return result[1:] if result and result.startswith("//") else result


IMPORTER = TraefikNginxImporter

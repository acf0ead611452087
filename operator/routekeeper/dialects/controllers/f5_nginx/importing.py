"""Importing from F5's NGINX Ingress Controller."""

import re

from routekeeper.cluster import views
from routekeeper.dialects.contract.importing import UNITS, Importer, seconds
from routekeeper.dialects.contract.vocabulary import split_list, words
from routekeeper.dialects.shared import path_patterns

_SERVICE_LISTS = ("ssl-services", "grpc-services", "websocket-services")


class F5Importer(Importer):
    translated = words("rewrites rewrite-target path-regex ssl-redirect redirect-to-https proxy-read-timeout")
    upstream_names = words("ssl-services grpc-services use-cluster-ip")
    vital = words("listen-ports listen-ports-ssl websocket-services")

    def redirects(self) -> bool:
        return super().redirects() or self.reader.vocabulary.is_on(self.ingress, "redirect-to-https")

    def rewritten(self, request: str) -> str | None:
        path = self.path.path or "/"
        if target := self.get("rewrite-target"):
            return path_patterns.substitute(path, target, request, whole=True)
        targets = dict(re.findall(r"serviceName=(\S+)\s+rewrite=([^\s;]+)", self.get("rewrites")))
        target = targets.get(self.link.service.name, "")
        if not target:
            return request
        # NGINX swaps the characters of the location, so /api with / gives //x. Servers read that as /x.
        return re.sub("^//", "/", target + request.removeprefix(path))

    def timeout(self) -> float | None:
        return seconds(self.get("proxy-read-timeout"), {**UNITS, "": 1})

    def remainder(self, holder: views.View, name: str, value: str) -> str | None:
        if name in _SERVICE_LISTS and self.link.service.name not in split_list(value):
            return None
        return super().remainder(holder, name, value)


IMPORTER = F5Importer

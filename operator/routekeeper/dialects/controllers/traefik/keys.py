"""The annotations of Traefik's kubernetesIngress provider."""

import re

from routekeeper.cluster import kinds
from routekeeper.cluster.views import View
from routekeeper.dialects.contract import vocabulary as v
from routekeeper.dialects.controllers.traefik import DIALECT

_DROPPED = "Traefik drops the route"
# A section may be named alone, to turn it on.
_SECTIONS = {"router.observability": "router.tls", "service.sticky": "service.sticky.cookie"}


class TraefikVocabulary(v.Vocabulary):
    def listed_as(self, name: str) -> str:
        name = re.sub(r"\.domains\.\d+\.", ".domains.0.", name.lower())
        return _SECTIONS.get(name, name)

    def key_on(self, view: View, name: str) -> str | None:
        return next((key for key in view.annotations if (self.name_of(key) or "").lower() == name), None)

    def is_read_from(self, kind: str, name: str) -> bool:
        return name.startswith("router." if kind == kinds.INGRESS.name else "service.")

    def rejects(self, kind: str, name: str) -> bool:
        return self.is_read_from(kind, name)


VOCABULARY = TraefikVocabulary(
    DIALECT.annotation_prefixes,
    package=__package__,
    values={
        **v.for_each(
            v.breaking(v.BOOLEAN, _DROPPED),
            "service.passhostheader service.nativelb service.nodeportlb service.sticky.cookie.httponly "
            "service.sticky.cookie.secure router.observability.accesslogs router.observability.metrics "
            "router.observability.tracing",
        ),
        **v.for_each(v.breaking(v.INTEGER, _DROPPED), "router.priority service.sticky.cookie.maxage"),
        "service.serversscheme": v.breaking(
            v.one_of("http", "https", "h2c", any_case=True, meant={"h1-ssl": "https", "grpc": "h2c"}),
            "every request fails",
        ),
    },
    meanings={"service.serversscheme": "tls"},
    mistaken={
        "router.middleware": "router.middlewares",
        "router.entrypoint": "router.entrypoints",
        "service.serverscheme": "service.serversscheme",
    },
    elsewhere={
        "rewrite-target": "Rewrites need a Middleware such as stripPrefix.",
        "router.tls.passthrough": "Passthrough needs an IngressRouteTCP.",
    },
)

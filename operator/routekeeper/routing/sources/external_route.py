"""What an ExternalRoute declares. Controllers never see it, so only `Table.declared` holds it."""

from routekeeper.cluster import kinds, loose, views
from routekeeper.routing.route import Backend, Certificate, Match, Route, Rule
from routekeeper.routing.sources import backends, gateway_api

KIND = kinds.EXTERNAL_ROUTE


def read(view: views.Resource) -> Route:
    spec, tls = view.spec, loose.dig(view.spec, "tls")
    rules: list[Rule] = []
    for index, raw in enumerate(loose.mappings(spec.get("rules"))):
        field = ("spec", "rules", index)
        if url := loose.text(loose.dig(raw, "external").get("url")):
            backend = Backend(view.namespace, None, None, (*field, "external"), resource=url)
        else:
            backend = backends.read(loose.dig(raw, "service"), view.namespace, (*field, "service"))
        path = loose.text(raw.get("path")) or "/"
        match = Match.EXACT if raw.get("pathType") == "Exact" else Match.PREFIX
        rules += [
            Rule(host, path, match, field, (backend,), (*field, "path"))
            for host in loose.texts(raw.get("hosts") or spec.get("hosts"))
        ]
    pinned = view.status.get("classFromDefault") and loose.text(view.status.get("ingressClassName"))
    certificate = Certificate(view.hosts, loose.text(tls.get("secretName")) or None, ("spec", "tls"))
    return Route(
        view,
        view.hosts,
        tuple(rules),
        loose.text(spec.get("ingressClassName")) or pinned or None,
        gateway_api.parents(view),
        (certificate,) if spec.get("tls") is not None else (),
        passthrough=tls.get("mode") == "Passthrough",
    )

"""Redirects and header changes in annotations, as the fields of a rule."""

from collections.abc import Iterable, Iterator

from routekeeper.cluster.views import Json
from routekeeper.dialects.contract.importing import HeaderEdit, Importer, LeftOutError, Level
from routekeeper.migration.paths import Meaning
from routekeeper.routing.matcher import Redirection

_WHOLE_REQUEST = "$request_uri"
_SAMPLE = "/sample"


def redirect_fields(source: Importer, redirect: Redirection, meaning: Meaning) -> Json:
    if not redirect.status.isdecimal():
        raise LeftOutError(f"{redirect.setting} has the status {redirect.status}")
    if "://" not in redirect.location and not redirect.location.startswith("/"):
        raise LeftOutError(f"{redirect.setting} names no whole URL")
    block: Json = {"url": redirect.location, "status": int(redirect.status)}
    if not redirect.location.endswith(_WHOLE_REQUEST):
        source.note(
            Level.DIFFERS, f"the redirect to {redirect.location} will keep the request's query string"
        )
        return {"redirect": block}
    start = redirect.location.removesuffix(_WHOLE_REQUEST)
    if meaning.exact:
        return {"redirect": block | {"url": start + meaning.path}}
    return {"redirect": block | {"url": start + meaning.prefix}, "stripPrefix": True}


def host_redirects(source: Importer, scheme: str) -> Iterator[tuple[str, Json]]:
    """The rules for what the Ingress redirects on a whole host, each with that host."""
    own, reader = source.path.host, source.reader
    found = source.matcher("/", scheme).host_redirect()
    if found and found.setting == "app-root":
        yield own, {"path": "/", "pathType": "Exact", "redirect": {"url": found.location, "status": 302}}
    for host in sorted({*reader.other_hosts(source.ingress)} - {*source.aliases()}):
        if reader.snapshot.ingresses_on(host):
            continue
        found = source.matcher(_SAMPLE, scheme, host).host_redirect()
        if found and found.location == f"{scheme}://{own}{_SAMPLE}":
            block = {"url": f"{scheme}://{own}", "status": int(found.status)}
            yield host, {"path": "/", "redirect": block, "stripPrefix": True}


def header_fields(edits: Iterable[HeaderEdit]) -> Json:
    """Of two changes to one header, the later counts."""
    fields: Json = {}
    for edit in {(each.is_response, each.name.lower()): each for each in edits}.values():
        block = fields.setdefault("responseHeaders" if edit.is_response else "requestHeaders", {})
        if edit.value:
            block.setdefault("set", []).append({"name": edit.name, "value": edit.value})
        else:
            block.setdefault("remove", []).append(edit.name)
    return fields

"""Redirects that never end because of configuration: the route's own, or a load balancer's in front of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.diagnosis.rules import Stage, rule
from routekeeper.diagnosis.subject import Subject
from routekeeper.dialects import proxies, tables
from routekeeper.dialects.contract import matching
from routekeeper.dialects.contract.faults import Fault, error_if, quoted
from routekeeper.dialects.contract.identity import Controller
from routekeeper.routing.matcher import Redirection
from routekeeper.routing.route import Entry, Match, Request
from routekeeper.routing.table import Table

_MOST_REDIRECTS = 10
_MOST_RULES_FOLLOWED = 50
_REDIRECTING_KEY = re.compile(r"redirect|app-root")
_ENDS_TLS = re.compile(r"cert|ssl|tls")
_PROXY_PROTOCOL = re.compile(r"proxy[-_]?protocol")
_PLAIN_PORTS: tuple[views.Port, ...] = (80, "http", "web")


class _Offload(NamedTuple):
    """A load balancer that hands its port 443 to the controller's plain port."""

    service: views.Service
    speaks_http: bool
    """It works on layer 7, and so adds X-Forwarded-Proto."""
    is_certain: bool


@rule(Subject, Stage.PATHS)
def behind_load_balancer(subject: Subject) -> Iterator[Fault]:
    snapshot, reader, route = subject.snapshot, subject.reader, subject.route
    if not (controller := reader.controller) or tables.is_for_gateways(route):
        return
    name = ("offload", controller.dialect.name, controller.namespace or "")
    if not (offload := snapshot.memo(name, lambda: _offload(snapshot, controller))):
        return
    trusts_header = reader.trusts_forwarded_scheme()
    if offload.speaks_http and trusts_header is not False:
        return
    for entry in route.entries():
        matcher = matching.matcher_for(controller)([route], Request("http", entry.rule.host, "/"))
        if matcher.passes_through(route):
            return
        redirects = reader.redirects_to_https(subject.view, by_route=bool(matcher.https_redirect(entry)))
        if redirects is not False:
            remedy = (
                "trust X-Forwarded-Proto from it"
                if offload.speaks_http
                else "turn the PROXY protocol on at both"
            )
            yield Fault(
                "RedirectLoop",
                f"{offload.service.key} ends TLS and hands port 443 to the plain port of {reader.title}, which then "
                f"takes every request for HTTP and redirects it to HTTPS. Send port 443 to the TLS port, {remedy}, "
                "or turn the redirect off.",
                entry.field,
                # A proxy further out may send the header that the controller trusts.
                error_if(redirects and offload.is_certain and not trusts_header),
            )
            return


def _offload(snapshot: Snapshot, controller: Controller) -> _Offload | None:
    pods = proxies.of_controller(snapshot, controller).workloads
    balancers = [
        (service, pod)
        for pod in pods
        for service in snapshot.services(pod.namespace)
        if service.type == "LoadBalancer" and service.port(443)
        if service.selector and service.selector.items() <= pod.pod_labels.items()
    ]
    plain = [service for service, pod in balancers if _sends_443_to_plain_port(service, pod)]
    for service in plain:
        settings = {key.lower(): value.lower() for key, value in service.annotations.items()}
        if any(_PROXY_PROTOCOL.search(key + value) and value != "false" for key, value in settings.items()):
            continue
        speaks_http = any("protocol" in key and value.startswith("http") for key, value in settings.items())
        ends_tls = any(map(_ENDS_TLS.search, settings))
        return _Offload(service, speaks_http, ends_tls and len(plain) == len(balancers))
    return None


def _sends_443_to_plain_port(service: views.Service, pod: views.Workload) -> bool:
    secure, plain = service.port(443), service.port(80)
    if not secure or not (number := pod.number_of(secure.target)):
        return False
    candidates = [*_PLAIN_PORTS, *([plain.target] if plain and plain.target != 443 else [])]
    return any(pod.number_of(each) == number for each in candidates)


@rule(Subject, Stage.PATHS)
def among_rules(subject: Subject) -> Iterator[Fault]:
    """A Gateway's listeners decide which redirects meet, so its routes have a rule of their own."""
    route = subject.route
    redirects = any(map(_REDIRECTING_KEY.search, subject.view.annotations)) or any(
        each.redirect for each in route.rules
    )
    if not redirects or not subject.reader.known or tables.is_for_gateways(route):
        return
    for table in tables.of_route(subject.snapshot, route):
        for entry in list(route.entries())[:_MOST_RULES_FOLLOWED]:
            for request in _requests_for(entry):
                loop = _loop(table, request)
                if own := next((each for each in loop if each.route.key == route.key), None):
                    others = sorted({str(each.route.key) for each in loop} - {str(route.key)})
                    back = f"which {others[0]} sends back" if others else "which it redirects again"
                    yield Fault(
                        "RedirectLoop",
                        f"{own.setting} redirects to {quoted(own.location)}, {back}, without end. "
                        "Redirect to a host or path that is served.",
                        entry.field,
                        error_if(not any(each.doubt for each in loop)),
                    )
                    return


def _requests_for(entry: Entry) -> Iterator[Request]:
    host, path = entry.rule.host.lower(), entry.rule.path or "/"
    if host and "*" not in host and entry.rule.match is not Match.REGEX:
        yield from (Request(scheme, host, path) for scheme in ("https", "http"))


def _loop(table: Table, request: Request) -> list[Redirection]:
    """The redirects that a client goes round for ever. Empty if it comes to an answer, or leaves this Table."""
    followed: dict[Request, Redirection] = {}
    while request not in followed and len(followed) < _MOST_REDIRECTS:
        lookup = table.lookup(request)
        redirect = lookup.matcher.host_redirect()
        if not redirect and lookup.winner and lookup.winner.rule.host and not (lookup.ties or lookup.shares):
            redirect = lookup.matcher.rule_redirect(lookup.winner)
        if not redirect or not (onward := redirect.onward or _onward(request, redirect.location)):
            return []
        followed[request], request = redirect, onward
    return list(followed.values())[list(followed).index(request) :] if request in followed else []


def _onward(request: Request, location: str) -> Request | None:
    """None for a location with parts that only the controller can fill in, or with a port of its own."""
    location = location.replace("$request_uri", request.path)
    if not re.fullmatch(r"(https?://[a-zA-Z0-9.-]+)?(/[^$%{\[]*)?", location) or "..." in location:
        return None
    parts = urlsplit(location)
    return Request(parts.scheme or request.scheme, parts.hostname or request.host, parts.path or "/")

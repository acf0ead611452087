"""Routes with a real fault each, and healthy ones that look like them."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from routekeeper.lab import messages, objects
from routekeeper.lab.authority import Authority
from routekeeper.lab.messages import Response

PROBE_ADDRESS = "routekeeper.io/probe-address"


@dataclass
class Case:
    spec: dict
    reachable: str = "Reachable"
    serving: str = "Serving"
    says: str = ""
    """Part of the message of the first condition that is not True."""
    mend: Callable[[], dict | None] | None = None
    """Removes the fault. It may return a new spec."""


def route(lab, url, rule=None, health=None, spec=None, **external):
    trust = {"tls": {"caBundle": lab.ca.pem} | external.pop("tls", {})} if url.startswith("https") else {}
    check = {"healthCheck": {"interval": "2s"} | (health or {})}
    rules = [{"external": {"url": url, **trust, **external}, **check, **(rule or {})}]
    return {"ingressClassName": "traefik", "rules": rules} | (spec or {})


def answering(upstream, handler):
    upstream.handler = handler
    return lambda: setattr(upstream, "handler", upstream.echo)


@contextlib.contextmanager
def raw_server(lab, first, then, pause=0.0):
    """Sends `first` and then `then` for ever. Yields its URL, and a function that makes it behave."""
    address, behaving = lab.address(), []

    async def handle(reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            await reader.read(65536)
            writer.write(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n" if behaving else first)
            while not behaving:
                writer.write(then)
                await writer.drain()
                await asyncio.sleep(pause)

    async def close():
        server.close()

    server = lab.servers.run(asyncio.start_server(handle, address, 80))
    yield f"http://{address}", lambda: behaving.append(True)
    behaving.append(True)
    lab.servers.run(close())


def faulty_upstreams(lab, stack):
    up = lab.upstream(dns=False)
    yield (
        "dns",
        Case(
            route(lab, up.url),
            "DNSFailure",
            "BadGateway",
            "DNS records",
            lambda up=up: lab.dns.set(up.name, up.address),
        ),
    )
    up = lab.upstream()
    up.stop()
    yield (
        "refused",
        Case(
            route(lab, up.url),
            "ConnectionRefused",
            "BadGateway",
            "Check the port",
            lambda up=up: up.start() and None,
        ),
    )
    up = lab.upstream()
    mend = answering(up, lambda _: Response(delay=3600))
    yield "hangs", Case(route(lab, up.url, {"timeout": "2s"}), "Timeout", "BadGateway", "within 2s", mend)
    url, mend = stack.enter_context(raw_server(lab, b"HTTP/1.1 200 OK\r\nX: ", b"x", 0.2))
    yield "drips", Case(route(lab, url, {"timeout": "2s"}), "Timeout", "BadGateway", "within 2s", mend)
    url, mend = stack.enter_context(raw_server(lab, b"SSH-2.0-lab\r\n\r\n", b"x", 0.2))
    yield "not-http", Case(route(lab, url), "ProtocolError", "BadGateway", "does not answer in HTTP", mend)

    up = lab.upstream(hosts=["plain-to-tls.test"], port=8443)
    yield (
        "plain-to-tls",
        Case(
            route(lab, f"http://{up.name}:8443"),
            "TLSFailure",
            "BadGateway",
            f"start with https://{up.name}:8443",
            lambda up=up: route(lab, up.url),
        ),
    )
    up = lab.upstream(tls=False, port=8080)
    yield (
        "tls-to-plain",
        Case(
            route(lab, f"https://{up.name}:8080"),
            "TLSFailure",
            "BadGateway",
            f"start with http://{up.name}:8080",
            lambda up=up: route(lab, up.url),
        ),
    )
    up = lab.upstream()
    yield (
        "sni",
        Case(
            route(lab, up.url, tls={"serverName": "other.test"}),
            "TLSFailure",
            "BadGateway",
            "needs its own name as SNI",
            lambda up=up: route(lab, up.url),
        ),
    )
    yield (
        "host",
        Case(
            route(lab, up.url, preserveHost=True),
            "UnexpectedStatus",
            "UnexpectedStatus",
            "Remove preserveHost",
            lambda up=up: route(lab, up.url),
        ),
    )
    yield (
        "sent-away",
        Case(
            route(lab, f"http://{up.name}"),
            "RedirectsToHTTPS",
            "RedirectsToHTTPS",
            f"start with https://{up.name}, which is port 443",
            lambda up=up: route(lab, up.url),
        ),
    )
    yield (
        "loop",
        Case(
            route(lab, f"http://{up.name}", preserveHost=True),
            "RedirectsToHTTPS",
            "RedirectLoop",
            "port 443 with TLS; also remove preserveHost",
            lambda up=up: route(lab, up.url),
        ),
    )

    yesterday = datetime.now(UTC) - timedelta(days=1)
    for name, certificate, says in (
        ("expired", lab.ca.issue("expired.partner.test", not_after=yesterday), "renew it"),
        ("misnamed", lab.ca.issue("other.test"), "is not for misnamed.partner.test"),
        ("untrusted", Authority().issue("untrusted.partner.test"), "external.tls.caBundle"),
    ):
        up = lab.upstream(f"{name}.partner.test", certificate=certificate)
        yield (
            name,
            Case(
                route(lab, up.url),
                "CertificateInvalid",
                "BadGateway",
                says,
                lambda up=up: up.use_certificate(lab.ca.issue(up.name)),
            ),
        )

    up = lab.upstream()
    mend = answering(up, lambda _: Response(500, b"a secret"))
    yield "status", Case(route(lab, up.url), "UnexpectedStatus", "UnexpectedStatus", "with 500", mend)
    up = lab.upstream()
    mend = answering(up, lambda _: Response(204))
    spec = route(lab, up.url, health={"path": "/health", "expectStatus": [200]})
    yield "expected", Case(spec, "UnexpectedStatus", "UnexpectedStatus", "/health with 204, not 200", mend)
    up = lab.upstream()
    mend = answering(up, lambda _: Response(302, headers={"location": "/"}))
    yield "self-redirect", Case(route(lab, up.url), "RedirectLoop", "RedirectLoop", "redirect rules", mend)
    up = lab.upstream()
    sick = Response(
        200, messages.GRPC_NOT_SERVING, {"content-type": "application/grpc"}, {"grpc-status": "0"}
    )
    mend = answering(up, lambda _: sick)
    spec = route(lab, up.url, protocol="GRPC")
    yield "grpc-sick", Case(spec, "UnexpectedStatus", "UnexpectedStatus", "NOT_SERVING", mend)


def faulty_controllers(lab, stack, strict):
    up = lab.upstream()

    def allow_external_names():
        flag = "--providers.kubernetesingress.allowexternalnameservices"
        strict.kill()
        strict.command = [f"{flag}=true" if part.startswith(flag) else part for part in strict.command]
        strict.spawn()

    own_class = {"ingressClassName": strict.ingress_class}
    says = "--providers.kubernetesingress.allowexternalnameservices"
    yield (
        "external-name",
        Case(route(lab, up.url, spec=own_class), "Reachable", "NotRouted", says, allow_external_names),
    )
    lost = lab.upstream()
    lost.handler = lambda _: Response(404, b"{}", {"content-type": "application/json"})
    yield (
        "both-404",
        Case(route(lab, lost.url, spec=own_class), "Reachable", "NotRouted", "its own 404", lambda: None),
    )

    picky = lab.upstream(http2=False)

    def drop_the_controller(request):
        if "x-forwarded-for" in request.headers:
            raise ConnectionResetError
        return picky.echo(request)

    mend = answering(picky, drop_the_controller)
    yield "only-direct", Case(route(lab, picky.url), "Reachable", "BadGateway", "answers the operator", mend)

    def absent(name, address):
        """A class that no controller serves, until the route moves."""
        lab.apply(objects.ingress_class(name, "traefik.io/ingress-controller", address))
        stack.callback(lab.delete, "IngressClass", name)
        return route(lab, up.url, spec={"ingressClassName": name})

    def move():
        return route(lab, up.url)

    spec = absent("probes-nowhere", {PROBE_ADDRESS: lab.address()})
    yield "never-reached", Case(spec, "Reachable", "ControllerNotReached", PROBE_ADDRESS, move)
    yield "no-address", Case(absent("probes-silent", {}), "Reachable", "NoAddress", PROBE_ADDRESS, move)


def healthy_look_alikes(lab, stack):
    up = lab.upstream(hosts=["passthrough.probes.test"])
    yield "plain", Case(route(lab, up.url))
    yield (
        "by-address",
        Case(route(lab, f"https://{up.address}", hostHeader=up.name, tls={"serverName": up.name})),
    )
    yield "nginx", Case(route(lab, up.url, spec={"ingressClassName": "nginx"}))
    yield "client-tls", Case(route(lab, up.url, spec={"tls": {}}))
    yield "wildcard", Case(route(lab, up.url, spec={"hosts": ["*.wildcard.probes.test"]}))
    yield "http2", Case(route(lab, up.url, protocol="HTTP2"))
    yield "grpc", Case(route(lab, up.url, protocol="GRPC"))
    yield "grpc-service", Case(route(lab, up.url, {"path": "/shop.Orders"}, protocol="GRPC"))
    # Traefik publishes no address on a passthrough Ingress.
    stated = {"routekeeper.io/controller": "traefik-nginx", PROBE_ADDRESS: lab.nginx.address}
    lab.apply(objects.ingress_class("probes-stated", "k8s.io/ingress-nginx", stated))
    stack.callback(lab.delete, "IngressClass", "probes-stated")
    passthrough = route(
        lab, up.url, spec={"tls": {"mode": "Passthrough"}, "ingressClassName": "probes-stated"}
    )
    del passthrough["rules"][0]["external"]["tls"]
    yield "passthrough", Case(passthrough)

    only_health = lab.upstream()
    only_health.handler = lambda request: Response(200 if request.path == "/v2/health" else 500)
    check = {"path": "/v2/health", "expectStatus": [200]}
    rule = {"path": "/api", "stripPrefix": True}
    yield "rewritten", Case(route(lab, f"{only_health.url}/v2", rule, check))
    yield "health-outside", Case(route(lab, only_health.url, {"path": "/api"}, check))
    for name, status in (("own-404", 404), ("own-401", 401)):
        spec = route(lab, up.url, health={"path": f"/?status={status}"})
        yield name, Case(spec)
    url, _ = stack.enter_context(raw_server(lab, b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 16384, 0.01))
    yield "endless-body", Case(route(lab, url))

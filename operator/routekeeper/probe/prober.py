"""One round of a Check: looks the upstream up, vets it, asks it and the controller, and judges both."""

import asyncio
import time
from typing import NamedTuple

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.planning.policy import UpstreamPolicy
from routekeeper.probe.direct import DirectProber, objection_inside
from routekeeper.probe.model import TLS, Failure, Outcome, Protocol, Request
from routekeeper.probe.targets.checks import (
    UNROUTED_HOST,
    Check,
    ClientRequest,
    ControllerResult,
    DirectResult,
    Endpoint,
    Target,
)
from routekeeper.probe.transport import dns, http
from routekeeper.probe.transport.dns_cache import DNSCache
from routekeeper.probe.transport.pool import ConnectionPool
from routekeeper.probe.transport.single_flight import SingleFlight
from routekeeper.probe.verdicts import answers, conditions, reachable, serving
from routekeeper.probe.verdicts.reachable import Judgement

_MAX_HOPS = 5
_JUST_NOW = 1.0
_CONTROL_AGE = 10.0
_CONTROL_LIMIT = 5.0
_FORGET_CONTROLLER = 86400.0


class Round(NamedTuple):
    reachable: Judgement | None
    serving: Judgement | None
    """A judgement is None if the round showed nothing about that hop."""
    direct: Outcome | None
    through: Outcome | None
    failing: tuple[str, ...] = ()
    """The upstream's addresses that failed although another answered well."""


class Prober:
    def __init__(
        self,
        snapshot: Snapshot,
        policy: UpstreamPolicy,
        names: DNSCache,
        connections: ConnectionPool | None = None,
    ) -> None:
        self._names, self._connections = names, connections
        self._direct = DirectProber(snapshot, policy, names, connections)
        self._controls: SingleFlight[tuple[Endpoint, bool, Protocol], Outcome] = SingleFlight()
        self._reached: dict[Endpoint, float] = {}

    def presume_reached(self, client: ClientRequest) -> None:
        """Records that this controller answered an earlier operator process, so that its silence is a fault."""
        if endpoint := client.address.endpoint(client.secure):
            self._reached[endpoint] = time.monotonic()

    def plan(self, check: Check, users: int) -> None:
        """Notes that a Check starts (1) or stops (-1) being repeated."""
        if self._connections is None:
            return
        if isinstance(check.target, Target) and check.target.request.tls:
            self._connections.plan(check.target, check.interval, users)
        if isinstance(check.client, ClientRequest) and check.client.secure:
            self._connections.plan(check.client, check.interval, users)

    async def probe(self, check: Check, since: float) -> Round:
        """Runs one round. It reuses an equal direct request that ended after `since`, on the monotonic clock."""
        if isinstance(check.target, Target) and (target := self._direct.locate(check.target)):
            return await self._probe_both(check._replace(target=target), target, since)
        # A Service may have no Pod to ask: it can be an alias, or have endpoints that were written by hand.
        direct = conditions.NO_PODS if isinstance(check.target, Target) else None
        if not isinstance(client := check.client, ClientRequest):
            return Round(direct, None, None, None)
        through = await self._compare(check, client, await self._ask_as_client(client), None)
        return Round(direct, _served(check, client, through, direct), None, through.answer)

    async def _probe_both(self, check: Check, target: Target, since: float) -> Round:
        client, results = check.client, self._direct.results
        shared = results.recent(target, since)
        vetted = shared or await self._direct.vet(target)
        if vetted.denied:
            # Nothing goes through the controller either, since it would pass the request on to that upstream.
            denial = reachable.judge(check, target, vetted, time.time())
            return Round(denial, denial, None, None)
        if isinstance(client, ClientRequest) and await self._is_loop(target, vetted.addresses, client):
            loop = reachable.loops_back(target, client)
            return Round(loop, loop, None, None)
        asking = None if shared else results.start(target, lambda: self._direct.ask(target, vetted))
        answered = await self._ask_as_client(client) if isinstance(client, ClientRequest) else None
        result = await asyncio.shield(asking) if asking else vetted
        if shared and answered and answered.answer.status != (shared.outcome.status if shared.outcome else 0):
            # The upstream may have changed since, and the controller must not get the blame.
            result = await results.get(target, time.monotonic() - _JUST_NOW, lambda: self._direct.ask(target))
        direct = reachable.judge(check, target, result, time.time())
        failing = tuple(address for address, _ in result.failing)
        if not answered or not isinstance(client, ClientRequest):
            return Round(direct and reachable.unconfirmed(check, direct), None, result.outcome, None, failing)
        is_comparable = not (target.lacks_credentials or (target.service and direct and direct.holds is None))
        through = await self._compare(check, client, answered, result if is_comparable else None)
        served = _served(check, client, through, direct)
        if direct and served and served.holds and 200 <= through.answer.status < 300:
            direct = reachable.overruled(check, result, direct)
        elif direct and not (served and served.explained):
            direct = reachable.unconfirmed(check, direct)
        return Round(direct, served, result.outcome, through.answer, failing)

    async def _is_loop(self, target: Target, addresses: tuple[str, ...], client: ClientRequest) -> bool:
        """Whether the upstream is the controller itself, asked for this same rule. One request would never end."""
        request = target.request
        is_same_rule = request.path == client.path or client.covers(request.path)
        if not is_same_rule or answers.bare_host(request.host) != client.host:
            return False
        for endpoint in client.address:
            if endpoint and endpoint.port == request.port:
                return not set(addresses).isdisjoint(await self._addresses_of(endpoint))
        return False

    def sweep(self, longest_interval: float) -> None:
        now = time.monotonic()
        self._names.sweep()
        self._direct.results.sweep(now - longest_interval)
        self._controls.sweep(now - _CONTROL_AGE)
        self._reached = {each: at for each, at in self._reached.items() if at > now - _FORGET_CONTROLLER}
        if self._connections is not None:
            self._connections.sweep()

    def close(self) -> None:
        self._names.close()
        self._direct.results.cancel()
        self._controls.cancel()
        if self._connections is not None:
            self._connections.sweep(everything=True)

    # Through the controller

    async def _ask_as_client(self, client: ClientRequest) -> ControllerResult:
        secure = client.secure or client.address.http is None
        through = await self._follow(client, secure)
        if (
            not secure
            and client.address.https not in (None, client.address.http)
            and through.answer.status in (0, 404)
        ):
            # Annotations, or the controller's own settings, can put a route on the HTTPS port alone.
            if through.answer.failure is Failure.RESPONSE_TIMEOUT:
                return through
            other = await self._follow(client, True)
            if other.answer.status not in (0, 404) or (other.answer.reply and not through.answer.reply):
                return other
        return through

    async def _follow(self, client: ClientRequest, secure: bool) -> ControllerResult:
        """Follows redirects only within the same host and rule, and only through the controller."""
        path = client.path
        seen: set[tuple[bool, str]] = set()
        through = None
        has_cookie = False
        for _ in range(_MAX_HOPS):
            endpoint = client.address.endpoint(secure)
            if endpoint is None:
                break
            seen.add((secure, path))
            request = Request(
                endpoint.port,
                client.host,
                path,
                _client_tls(client.host, secure),
                client.protocol,
                client.limit,
            )
            outcome, denied = await self._ask_controller(endpoint, request)
            is_upgrade = through and secure and not through.secure and answers.same_page(path, client.path)
            if through is None or (is_upgrade and outcome.reply):
                through = ControllerResult(
                    outcome, secure, reached_before=endpoint in self._reached, denied=denied
                )
            to = answers.location(outcome.reply, request)
            if not to or to.host != client.host or to.port not in (None, 80, 443, endpoint.port):
                break
            # With its cookie, a browser may be led elsewhere than we would be.
            has_cookie = has_cookie or bool(outcome.reply and "set-cookie" in outcome.reply.header_names)
            if not answers.same_page(to.path, client.path) and (has_cookie or not client.covers(to.path)):
                break
            secure, path = to.secure, to.path
            if (secure, path) in seen:
                return through._replace(looped=True, has_cookie=has_cookie)
        assert through
        return through

    async def _addresses_of(self, controller: Endpoint) -> tuple[str, ...]:
        answer = await self._names.get(controller.host)
        # A name such as `proxy.ingress.svc` resolves only with the Pod's search domains.
        for domain in dns.search_domains() if answer.missing else ():
            if not (answer := await self._names.get(f"{controller.host}.{domain}")).missing:
                break
        return answer.addresses

    async def _ask_controller(self, endpoint: Endpoint, request: Request) -> tuple[Outcome, str]:
        """Returns the outcome, and why the controller's address may not be dialled, if so."""
        addresses = await self._addresses_of(endpoint)
        if not addresses:
            return Outcome(failure=Failure.NO_ROUTE), ""
        if denied := objection_inside(endpoint.host, addresses):
            return Outcome(failure=Failure.NO_ROUTE), denied
        outcome = await http.send_to_any(addresses, request, self._connections)
        if outcome.reply or outcome.certificate or endpoint in self._reached:
            self._reached[endpoint] = time.monotonic()
        return outcome, ""

    async def _compare(
        self,
        check: Check,
        client: ClientRequest,
        through: ControllerResult,
        direct_result: DirectResult | None,
    ) -> ControllerResult:
        """Adds the answers that the controller's is compared with: the upstream's, and that for an unknown host."""
        target, answer = check.target, through.answer
        direct = direct_result.outcome if direct_result else None
        if isinstance(target, Target) and direct_result and direct and direct.reply:
            request = target.request
            if client.upstream_path != request.path and answer.reply:
                same = request._replace(path=client.upstream_path)
                direct = await http.send(direct_result.addresses[0], same, self._connections)
            if check.verifies and request.tls and answer.status >= 500:
                checking = request._replace(tls=request.tls._replace(verify=True))
                through = through._replace(public_roots=await http.send(direct_result.addresses[0], checking))
        through = through._replace(direct=direct)
        endpoint = client.address.endpoint(through.secure)
        unconnected = answer.failure in (Failure.REFUSED, Failure.NO_ROUTE, Failure.CONNECT_TIMEOUT)
        if not endpoint or unconnected or serving.is_plainly_the_upstreams(answer, direct):
            return through
        if client.host == UNROUTED_HOST and answer.reply:
            # A rule for every host also takes the unknown one, so there is nothing to compare.
            return through

        async def ask() -> Outcome:
            tls = _client_tls(UNROUTED_HOST, through.secure)
            request = Request(endpoint.port, UNROUTED_HOST, "/", tls, client.protocol, _CONTROL_LIMIT)
            return (await self._ask_controller(endpoint, request))[0]

        key = endpoint, through.secure, client.protocol
        return through._replace(control=await self._controls.get(key, time.monotonic() - _CONTROL_AGE, ask))


def _served(
    check: Check, client: ClientRequest, through: ControllerResult, direct: Judgement | None
) -> Judgement | None:
    return serving.with_certificate(
        check, through, serving.judge(check, client, through, direct), time.time()
    )


def _client_tls(host: str, secure: bool) -> TLS | None:
    return TLS(host) if secure else None

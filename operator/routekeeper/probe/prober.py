"""One round of a Check: looks the upstream up, vets it, asks it and the controller, and judges both."""

import asyncio
import time
from typing import NamedTuple

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.planning.policy import UpstreamPolicy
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
from routekeeper.probe.transport.dns_cache import LONGEST_TTL, DNSCache
from routekeeper.probe.transport.pool import ConnectionPool
from routekeeper.probe.transport.single_flight import SingleFlight
from routekeeper.probe.verdicts import answers, experiments, reachable, serving
from routekeeper.probe.verdicts.reachable import Judgement

_MAX_HOPS = 5
_JUST_NOW = 1.0
_CONTROL_AGE = 10.0
_CONTROL_LIMIT = 5.0
_LOOK_UPS_A_SECOND = 10
_FORGET_CONTROLLER = 86400.0

# A controller may well be on loopback or inside the cluster, which an upstream may not.
_CONTROLLER_POLICY = UpstreamPolicy(allow=["*", "127.0.0.0/8", "::1"])
_NO_CLUSTER = Snapshot()


class Round(NamedTuple):
    reachable: Judgement | None
    serving: Judgement | None
    """A judgement is None if the round showed nothing about that hop."""
    direct: Outcome | None
    through: Outcome | None


class Prober:
    def __init__(
        self,
        snapshot: Snapshot,
        policy: UpstreamPolicy,
        names: DNSCache,
        connections: ConnectionPool | None = None,
    ) -> None:
        self._snapshot, self._policy, self._names, self._connections = snapshot, policy, names, connections
        self._direct_results: SingleFlight[Target, DirectResult] = SingleFlight()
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
        target, client = check.target, check.client
        if not isinstance(target, Target):
            if not isinstance(client, ClientRequest):
                return Round(None, None, None, None)
            through = await self._compare(check, client, await self._ask_as_client(client), None)
            return Round(None, serving.judge(check, client, through, None), None, through.answer)

        shared = self._direct_results.recent(target, since)
        vetted = shared or await self._vet(target)
        if vetted.denied:
            # Nothing goes through the controller either, since it would pass the request on to that upstream.
            denial = reachable.judge(check, target, vetted, time.time())
            return Round(denial, denial, None, None)
        asking = (
            None if shared else self._direct_results.start(target, lambda: self._ask_directly(target, vetted))
        )
        answered = await self._ask_as_client(client) if isinstance(client, ClientRequest) else None
        direct_result = await asyncio.shield(asking) if asking else vetted
        if shared and answered and answered.answer.status != (shared.outcome.status if shared.outcome else 0):
            # The upstream may have changed since, and the controller must not get the blame.
            direct_result = await self._direct_results.get(
                target, time.monotonic() - _JUST_NOW, lambda: self._ask_directly_again(target)
            )
        direct = reachable.judge(check, target, direct_result, time.time())
        if not answered or not isinstance(client, ClientRequest):
            return Round(direct and reachable.unconfirmed(check, direct), None, direct_result.outcome, None)
        through = await self._compare(check, client, answered, direct_result)
        served = serving.judge(check, client, through, direct)
        if direct and served and served.holds and 200 <= through.answer.status < 300:
            direct = reachable.overruled(check, direct_result, direct)
        elif direct and not (served and served.explained):
            direct = reachable.unconfirmed(check, direct)
        return Round(direct, served, direct_result.outcome, through.answer)

    def sweep(self, longest_interval: float) -> None:
        now = time.monotonic()
        self._names.sweep()
        self._direct_results.sweep(now - longest_interval)
        self._controls.sweep(now - _CONTROL_AGE)
        self._reached = {each: at for each, at in self._reached.items() if at > now - _FORGET_CONTROLLER}
        if self._connections is not None:
            self._connections.sweep()

    def close(self) -> None:
        self._names.close()
        self._direct_results.cancel()
        self._controls.cancel()
        if self._connections is not None:
            self._connections.sweep(everything=True)

    # Directly

    async def _vet(self, target: Target) -> DirectResult:
        if denied := self._policy.objection(self._snapshot, target.name):
            return DirectResult(denied=denied)
        # With many names, those whose addresses still work are looked up less often.
        last = self._direct_results.recent(target, 0)
        is_working = last and last.outcome and answers.is_good(last.outcome, target)
        leeway = min(len(self._names) / _LOOK_UPS_A_SECOND, LONGEST_TTL) if is_working else 0.0
        answer = await self._names.get(target.name, leeway)
        if denied := self._policy.objection(self._snapshot, target.name, answer.addresses, answer.aliases):
            return DirectResult(denied=denied)
        if answer.missing:
            return DirectResult(dns_error="has no address in DNS")
        return DirectResult(
            addresses=answer.addresses,
            dns_error=f"cannot be looked up: {answer.error}" if answer.error else "",
        )

    async def _ask_directly_again(self, target: Target) -> DirectResult:
        return await self._ask_directly(target, await self._vet(target))

    async def _ask_directly(self, target: Target, vetted: DirectResult) -> DirectResult:
        if not vetted.addresses:
            return vetted
        first = await http.send_to_any(vetted.addresses, target.request, self._connections)
        outcome, correction = await experiments.find_correction(
            target, first, lambda request: http.send_to_any(vetted.addresses, request, self._connections)
        )
        return vetted._replace(outcome=outcome, correction=correction)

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

    async def _ask_controller(self, endpoint: Endpoint, request: Request) -> tuple[Outcome, str]:
        """Returns the outcome, and why the controller's address may not be dialled, if so."""
        answer = await self._names.get(endpoint.host)
        # A name such as `proxy.ingress.svc` resolves only with the Pod's search domains.
        for domain in dns.search_domains() if answer.missing else ():
            if not (answer := await self._names.get(f"{endpoint.host}.{domain}")).missing:
                break
        addresses = answer.addresses
        if not addresses:
            return Outcome(failure=Failure.NO_ROUTE), ""
        if denied := _CONTROLLER_POLICY.objection(_NO_CLUSTER, endpoint.host, addresses):
            return Outcome(failure=Failure.NO_ROUTE), denied
        outcome = await http.send_to_any(addresses, request, self._connections)
        if outcome.reply or endpoint in self._reached:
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
                direct = await http.send_to_any(direct_result.addresses, same, self._connections)
            if check.verifies and request.tls and answer.status >= 500:
                checking = request._replace(tls=request.tls._replace(verify=True))
                through = through._replace(
                    public_roots=await http.send_to_any(direct_result.addresses, checking)
                )
        through = through._replace(direct=direct)
        endpoint = client.address.endpoint(through.secure)
        unconnected = answer.failure in (Failure.REFUSED, Failure.NO_ROUTE, Failure.CONNECT_TIMEOUT)
        if not endpoint or unconnected or serving.is_plainly_the_upstreams(answer, direct):
            return through
        if client.host == UNROUTED_HOST and answer.reply:
            return (
                through  # A rule for every host also takes the unknown one, so there is nothing to compare.
            )

        async def ask() -> Outcome:
            tls = _client_tls(UNROUTED_HOST, through.secure)
            request = Request(endpoint.port, UNROUTED_HOST, "/", tls, client.protocol, _CONTROL_LIMIT)
            return (await self._ask_controller(endpoint, request))[0]

        key = endpoint, through.secure, client.protocol
        return through._replace(control=await self._controls.get(key, time.monotonic() - _CONTROL_AGE, ask))


def _client_tls(host: str, secure: bool) -> TLS | None:
    return TLS(host) if secure else None

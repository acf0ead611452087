"""One round of a Check: looks the upstream up, vets it, asks it and the controller, and judges both."""

import asyncio
import time
from typing import NamedTuple

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.planning.policy import UpstreamPolicy
from routekeeper.probe.model import TLS, Failure, Outcome, Protocol, Request
from routekeeper.probe.scheduling.coalescing import Shared
from routekeeper.probe.targets.checks import UNROUTED_HOST, Check, Endpoint, Sample, Target, Trip, Visit
from routekeeper.probe.transport import dns, wire
from routekeeper.probe.transport.dns_cache import LONGEST_TTL, DNSCache
from routekeeper.probe.transport.keep_alive import Connections
from routekeeper.probe.verdicts import answers, experiments, reachable, serving
from routekeeper.probe.verdicts.reachable import Judgement

_MAX_HOPS = 5
_JUST_NOW = 1.0
_CONTROL_AGE = 10.0
_CONTROL_LIMIT = 5.0
_LOOK_UPS_A_SECOND = 10
_FORGET_CONTROLLER = 86400.0

# A controller may well be on loopback or inside the cluster, which an upstream may not.
_FRONT_POLICY = UpstreamPolicy(allow=["*", "127.0.0.0/8", "::1"])
_NO_CLUSTER = Snapshot()


class Round(NamedTuple):
    reachable: Judgement | None
    serving: Judgement | None
    """Each is None where nothing was learnt."""
    direct: Outcome | None
    through: Outcome | None


class Prober:
    def __init__(
        self,
        snapshot: Snapshot,
        policy: UpstreamPolicy,
        names: DNSCache,
        connections: Connections | None = None,
    ) -> None:
        self._snapshot, self._policy, self._names, self._connections = snapshot, policy, names, connections
        self._samples: Shared[Target, Sample] = Shared()
        self._controls: Shared[tuple[Endpoint, bool, Protocol], Outcome] = Shared()
        self._reached: dict[Endpoint, float] = {}

    def presume_reached(self, visit: Visit) -> None:
        """For a controller that answered before this process started."""
        if endpoint := visit.front.endpoint(visit.secure):
            self._reached[endpoint] = time.monotonic()

    def plan(self, check: Check, users: int) -> None:
        """Notes that a Check starts (1) or stops (-1) being repeated."""
        if self._connections is None:
            return
        if isinstance(check.target, Target) and check.target.request.tls:
            self._connections.plan(check.target, check.interval, users)
        if isinstance(check.visit, Visit) and check.visit.secure:
            self._connections.plan(check.visit, check.interval, users)

    async def probe(self, check: Check, since: float) -> Round:
        """A direct request that another check made after `since`, on the monotonic clock, stands for ours."""
        target, visit = check.target, check.visit
        if not isinstance(target, Target):
            if not isinstance(visit, Visit):
                return Round(None, None, None, None)
            trip = await self._compare(check, visit, await self._travel(visit), None)
            return Round(None, serving.judge(check, visit, trip, None), None, trip.answer)

        shared = self._samples.recent(target, since)
        vetted = shared or await self._vet(target)
        if vetted.denied:
            # Nor through the controller, which would make the request for us.
            denial = reachable.judge(check, target, vetted, time.time())
            return Round(denial, denial, None, None)
        asking = None if shared else self._samples.start(target, lambda: self._sample(target, vetted))
        travelled = await self._travel(visit) if isinstance(visit, Visit) else None
        sample = await asyncio.shield(asking) if asking else vetted
        if (
            shared
            and travelled
            and travelled.answer.status != (shared.outcome.status if shared.outcome else 0)
        ):
            # The upstream may have changed since, and the controller must not get the blame.
            sample = await self._samples.get(
                target, time.monotonic() - _JUST_NOW, lambda: self._resample(target)
            )
        direct = reachable.judge(check, target, sample, time.time())
        if not travelled or not isinstance(visit, Visit):
            return Round(direct and reachable.unconfirmed(check, direct), None, sample.outcome, None)
        trip = await self._compare(check, visit, travelled, sample)
        through = serving.judge(check, visit, trip, direct)
        if direct and through and through.holds and 200 <= trip.answer.status < 300:
            direct = reachable.overruled(check, sample, direct)
        elif direct and not (through and through.explained):
            direct = reachable.unconfirmed(check, direct)
        return Round(direct, through, sample.outcome, trip.answer)

    def sweep(self, longest_interval: float) -> None:
        now = time.monotonic()
        self._names.sweep()
        self._samples.sweep(now - longest_interval)
        self._controls.sweep(now - _CONTROL_AGE)
        self._reached = {each: at for each, at in self._reached.items() if at > now - _FORGET_CONTROLLER}
        if self._connections is not None:
            self._connections.sweep()

    def close(self) -> None:
        self._names.close()
        self._samples.cancel()
        self._controls.cancel()
        if self._connections is not None:
            self._connections.sweep(everything=True)

    # Directly

    async def _vet(self, target: Target) -> Sample:
        if denied := self._policy.objection(self._snapshot, target.name):
            return Sample(denied=denied)
        # With many names, those whose addresses still work are looked up less often.
        last = self._samples.recent(target, 0)
        is_working = last and last.outcome and answers.is_good(last.outcome, target)
        leeway = min(len(self._names) / _LOOK_UPS_A_SECOND, LONGEST_TTL) if is_working else 0.0
        answer = await self._names.get(target.name, leeway)
        if denied := self._policy.objection(self._snapshot, target.name, answer.addresses, answer.aliases):
            return Sample(denied=denied)
        if answer.missing:
            return Sample(dns_error="has no address in DNS")
        return Sample(
            addresses=answer.addresses,
            dns_error=f"cannot be looked up: {answer.error}" if answer.error else "",
        )

    async def _resample(self, target: Target) -> Sample:
        return await self._sample(target, await self._vet(target))

    async def _sample(self, target: Target, vetted: Sample) -> Sample:
        if not vetted.addresses:
            return vetted
        first = await wire.send_to_any(vetted.addresses, target.request, self._connections)
        outcome, cure = await experiments.find_cure(
            target, first, lambda request: wire.send_to_any(vetted.addresses, request, self._connections)
        )
        return vetted._replace(outcome=outcome, cure=cure)

    # Through the controller

    async def _travel(self, visit: Visit) -> Trip:
        secure = visit.secure or visit.front.http is None
        trip = await self._follow(visit, secure)
        if (
            not secure
            and visit.front.https not in (None, visit.front.http)
            and trip.answer.status in (0, 404)
        ):
            # Annotations, or the controller's own settings, can put a route on the HTTPS port alone.
            if trip.answer.failure is Failure.RESPONSE_TIMEOUT:
                return trip
            other = await self._follow(visit, True)
            if other.answer.status not in (0, 404) or (other.answer.reply and not trip.answer.reply):
                return other
        return trip

    async def _follow(self, visit: Visit, secure: bool) -> Trip:
        """Follows redirects only within the same host and rule, and only through the controller."""
        path = visit.path
        seen: set[tuple[bool, str]] = set()
        trip = None
        has_cookie = False
        for _ in range(_MAX_HOPS):
            endpoint = visit.front.endpoint(secure)
            if endpoint is None:
                break
            seen.add((secure, path))
            request = Request(
                endpoint.port, visit.host, path, _client_tls(visit.host, secure), visit.protocol, visit.limit
            )
            outcome, denied = await self._ask_controller(endpoint, request)
            is_upgrade = trip and secure and not trip.secure and answers.same_page(path, visit.path)
            if trip is None or (is_upgrade and outcome.reply):
                trip = Trip(outcome, secure, reached_before=endpoint in self._reached, denied=denied)
            to = answers.location(outcome.reply, request)
            if not to or to.host != visit.host or to.port not in (None, 80, 443, endpoint.port):
                break
            # With its cookie, a browser may be led elsewhere than we would be.
            has_cookie = has_cookie or bool(outcome.reply and "set-cookie" in outcome.reply.header_names)
            if not answers.same_page(to.path, visit.path) and (has_cookie or not visit.covers(to.path)):
                break
            secure, path = to.secure, to.path
            if (secure, path) in seen:
                return trip._replace(looped=True, has_cookie=has_cookie)
        assert trip
        return trip

    async def _ask_controller(self, endpoint: Endpoint, request: Request) -> tuple[Outcome, str]:
        """The outcome, and the objection to the address if there is one."""
        answer = await self._names.get(endpoint.host)
        # Such as `proxy.ingress.svc`, which only the Pod's search domains complete.
        for domain in dns.search_domains() if answer.missing else ():
            if not (answer := await self._names.get(f"{endpoint.host}.{domain}")).missing:
                break
        addresses = answer.addresses
        if not addresses:
            return Outcome(failure=Failure.NO_ROUTE), ""
        if denied := _FRONT_POLICY.objection(_NO_CLUSTER, endpoint.host, addresses):
            return Outcome(failure=Failure.NO_ROUTE), denied
        outcome = await wire.send_to_any(addresses, request, self._connections)
        if outcome.reply or endpoint in self._reached:
            self._reached[endpoint] = time.monotonic()
        return outcome, ""

    async def _compare(self, check: Check, visit: Visit, trip: Trip, sample: Sample | None) -> Trip:
        """Adds the answers that this one has to be held against."""
        target, answer = check.target, trip.answer
        direct = sample.outcome if sample else None
        if isinstance(target, Target) and sample and direct and direct.reply:
            request = target.request
            if visit.upstream_path != request.path and answer.reply:
                same = request._replace(path=visit.upstream_path)
                direct = await wire.send_to_any(sample.addresses, same, self._connections)
            if check.verifies and request.tls and answer.status >= 500:
                checking = request._replace(tls=request.tls._replace(verify=True))
                trip = trip._replace(public_roots=await wire.send_to_any(sample.addresses, checking))
        trip = trip._replace(direct=direct)
        endpoint = visit.front.endpoint(trip.secure)
        unconnected = answer.failure in (Failure.REFUSED, Failure.NO_ROUTE, Failure.CONNECT_TIMEOUT)
        if not endpoint or unconnected or serving.is_plainly_the_upstreams(answer, direct):
            return trip
        if visit.host == UNROUTED_HOST and answer.reply:
            return trip  # A rule for every host would be its own control.

        async def ask() -> Outcome:
            tls = _client_tls(UNROUTED_HOST, trip.secure)
            request = Request(endpoint.port, UNROUTED_HOST, "/", tls, visit.protocol, _CONTROL_LIMIT)
            return (await self._ask_controller(endpoint, request))[0]

        key = endpoint, trip.secure, visit.protocol
        return trip._replace(control=await self._controls.get(key, time.monotonic() - _CONTROL_AGE, ask))


def _client_tls(host: str, secure: bool) -> TLS | None:
    return TLS(host) if secure else None

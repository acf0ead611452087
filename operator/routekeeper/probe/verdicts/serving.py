"""Judges a request through the controller, by comparing its answer with two others.

One is the upstream's own answer. The other is what the controller says for a host that it has no route for.
"""

from routekeeper.probe.model import NOT_CONNECTED, Failure, Outcome, Reply, Request
from routekeeper.probe.targets.checks import Check, ClientRequest, ControllerResult, Target
from routekeeper.probe.targets.controller_addresses import PROBE_ADDRESS
from routekeeper.probe.verdicts import answers
from routekeeper.probe.verdicts.reachable import (
    CREDENTIALS_REJECTED,
    RENEW_THEM,
    SOME_ADDRESSES_FAIL,
    Judgement,
)

_SERVED = Judgement(True, "Served")
_NOT_ASKED = Judgement(None, "NotProbed")


def judge(
    check: Check, client: ClientRequest, through: ControllerResult, direct: Judgement | None
) -> Judgement | None:
    """Returns None if the result says nothing about the route."""
    if through.answer.failure is Failure.LOCAL:
        return None
    return _Comparison(check, client._replace(secure=through.secure), through, direct or _NOT_ASKED).judge()


def with_certificate(
    check: Check, through: ControllerResult, served: Judgement | None, now: float
) -> Judgement | None:
    """A route that answers still fails its clients if the certificate is expired, or for another host."""
    shown, client, secret = through.answer.certificate, check.client, check.certificate_from
    if (
        not secret
        or not shown
        or not served
        or served.holds is False
        or not isinstance(client, ClientRequest)
    ):
        return served
    if not shown.is_for_server_name:
        message = (
            f"clients get a certificate that is not for {client.host}. Check that Secret {secret} exists, and "
            "holds a certificate and key for that host."
        )
    elif shown.expires < now:
        message = f"clients get an expired certificate for {client.host}. Renew the one in Secret {secret}."
    else:
        return served
    return Judgement(False, "CertificateInvalid", message)


def is_plainly_the_upstreams(answer: Outcome, direct: Outcome | None) -> bool:
    """Whether the answer is so like the upstream's that the controller need not be asked for an unknown host."""
    if not answer.reply or not direct or not direct.reply:
        return False
    return answer.status != 404 and answer.reply.resembles(direct.reply)


class _Comparison:
    def __init__(
        self, check: Check, client: ClientRequest, through: ControllerResult, direct: Judgement
    ) -> None:
        self.check, self.client, self.through, self.direct = check, client, through, direct
        target = check.target if isinstance(check.target, Target) else None
        # Without an answer from its Pods, a Service is judged by what the controller says alone.
        self.target = None if target and target.service and not through.direct else target
        if target and target.lacks_credentials:
            self.target = None
        self.own = through.direct.reply if through.direct else None
        self.control = through.control.reply if through.control else None
        self.is_health_check = not target or target.request.path == client.upstream_path
        self.expect = target.expect if target and self.is_health_check else client.expect
        self.passthrough = client.passthrough or bool(target and target.passthrough)

    def judge(self) -> Judgement:
        through, reply = self.through, self.through.answer.reply
        if through.denied:
            return Judgement(
                None, "NoAddress", f"the controller's address is not probed, as {through.denied}."
            )
        if self.passthrough and (verdict := self._passed_through()):
            return verdict
        if reply is None:
            return self._without_reply()
        if verdict := self._redirected(reply):
            return verdict
        status = answers.status(reply, self.client.protocol)
        if self.client.gets_credentials and status in (401, 403) and status not in self.expect:
            return self._refused_despite_credentials(status)
        if status == 404 and (verdict := self._not_found(reply)):
            return verdict
        if (
            self.own
            and reply.resembles(self.own)
            and status == answers.status(self.own, self.client.protocol)
        ):
            return self._upstreams_answer(reply)
        if status >= 500 and (self.target or status not in self.expect):
            return self._server_error(reply)
        return self._unlike_the_upstreams(reply, status)

    def _passed_through(self) -> Judgement | None:
        through = self.through
        outcomes = (through.answer, through.direct, through.control)
        seen, own, default = (each and each.certificate and each.certificate.digest for each in outcomes)
        if seen and seen == own and not through.answer.reply:
            return _SERVED
        if seen and self.target and seen != own and seen == default:
            return self._not_routed("ends TLS itself, with its default certificate")
        return _SERVED if answers.shook_hands(through.answer) and not through.answer.reply else None

    def _without_reply(self) -> Judgement:
        through, endpoint = self.through, self.client.address.endpoint(self.through.secure)
        if through.answer.failure in NOT_CONNECTED or not self.control:
            if through.reached_before and through.answer.failure is not Failure.CLIENT_CERTIFICATE:
                message = (
                    f"the controller at {endpoint} has stopped answering. Check its Pods and its Service."
                )
                return Judgement(False, "ControllerUnreachable", message)
            return Judgement(
                None,
                "ControllerNotReached",
                f"the operator has never had an answer from {endpoint}. Allow it to connect, or give an "
                f"address that it can reach in the annotation {PROBE_ADDRESS}.",
            )
        wants_more = (Failure.CLIENT_CERTIFICATE, Failure.HANDSHAKE_REJECTED, Failure.NO_HTTP2)
        if through.answer.failure in wants_more and not self.passthrough:
            return _inconclusive(
                f"the controller takes no request for {self.client} from a client like the probe."
            )
        return self._bad_gateway("no answer")

    def _redirected(self, reply: Reply) -> Judgement | None:
        client, direct = self.client, self.direct
        to = answers.location(reply, Request(0, client.host, client.path))
        if to and to.secure and direct.reason == "RedirectsToHTTPS":
            if to.host == client.host:
                return self._explained("RedirectLoop", f"{client} redirects to HTTPS without end")
            return self._explained("RedirectsToHTTPS", f"{client} sends clients away from the route")
        if self.through.looped:
            if direct.holds is False:
                return self._explained("RedirectLoop", f"{client} redirects to itself")
            if self.through.has_cookie:
                return _inconclusive(
                    f"{client} sets a cookie and redirects to itself; the probe keeps no cookies."
                )
            return Judgement(
                False,
                "RedirectLoop",
                f"{client} redirects in a circle. Either the backend insists on HTTPS and is sent plain HTTP, "
                "so turn on TLS to it; or TLS ends in front of the controller, so turn off its redirect.",
            )
        upgraded = to and to.secure and not client.secure and to.host == client.host
        if to and upgraded and answers.same_page(to.path, client.path):
            return _inconclusive(
                f"{client} redirects to HTTPS, where the operator gets no answer from the controller. Give "
                f"its HTTPS address in the annotation {PROBE_ADDRESS}."
            )
        return None

    def _refused_despite_credentials(self, status: int) -> Judgement:
        """Many APIs answer 403 for a page that they do not have, so only 401 is certain."""
        message = f"{self.client} gives {status}, although the rule sends its credentials. {RENEW_THEM}"
        return (
            Judgement(False, CREDENTIALS_REJECTED, message)
            if status == 401 or self.expect
            else _inconclusive(message)
        )

    def _not_found(self, reply: Reply) -> Judgement | None:
        """Returns None if the 404 is the upstream's own."""
        own, control = self.own, self.control
        if control and _alike(reply, control):
            may_be_backends = own and _could_be(reply, own) if self.target else not self.check.has_page
            if may_be_backends and not self.check.known_broken:
                return _inconclusive(
                    f"{self.client} gives a 404 that could be the backend's or the controller's. To tell them "
                    f"apart, {self.check.advice.expect}."
                )
            verdict = self._not_routed("answers with its own 404")
            if self.target or self.check.known_broken:
                return verdict
            advice = f"If it is the backend that has lost the page, {self.check.advice.expect}."
            return verdict._replace(message=f"{verdict.message} {advice}")
        if own is None or own.status == 404:
            return None
        if self.check.imitated:
            return _inconclusive(
                f"{self.client} gives 404 but a direct request does not; the path may be rewritten."
            )
        return self._not_routed("gives a 404 that is not the upstream's")

    def _upstreams_answer(self, reply: Reply) -> Judgement:
        got = answers.shown(reply, self.client.protocol)
        is_bad = self.direct.holds is False and self.direct.reason != SOME_ADDRESSES_FAIL
        if is_bad and (self.is_health_check or self.direct.correction):
            return self._explained("UnexpectedStatus", f"{self.client} gets the upstream's own {got}")
        # Only the health check's path has to give a good status. For another, it is enough that the answers match.
        return _SERVED

    def _server_error(self, reply: Reply) -> Judgement:
        got = answers.shown(reply, self.client.protocol)
        if self.target is None and reply.status not in (502, 503, 504):
            return Judgement(
                False, "UnexpectedStatus", f"{self.client} gives {got}. Check the backend's log."
            )
        if self.own and reply.status == self.own.status and self.direct.holds and not reply.grpc_status:
            return _inconclusive(
                f"{self.client} gives {got}, which could be the upstream's or the controller's."
            )
        return self._bad_gateway(got)

    def _unlike_the_upstreams(self, reply: Reply, status: int) -> Judgement:
        own, got = self.own, answers.shown(reply, self.client.protocol)
        if self.control and _alike(reply, self.control):
            if self.target and 200 <= status < 300 and not self.check.imitated:
                return self._not_routed("gives what it gives for any unknown host")
            return _inconclusive(f"{self.client} gives {got}, as any unknown host does.")
        if own and (reply.status, reply.media_type) == (own.status, own.media_type):
            return self._upstreams_answer(reply)
        if own and reply.status == own.status and not self.check.imitated:
            return _inconclusive(f"{self.client} gives another kind of content than the upstream does.")
        expect = self.expect
        if status in expect or (not expect and (status < 300 or not self.target)):
            return _SERVED
        if expect and (status < 300 or not self.target):
            return Judgement(
                False, "UnexpectedStatus", f"{self.client} gives {got}: {self.check.advice.expect}."
            )
        return _inconclusive(
            f"{self.client} gives {got}, unlike a direct request. Authentication may stand in between."
        )

    def _bad_gateway(self, got: str) -> Judgement:
        symptom = f"{self.client} gives {got}"
        if self.direct.holds is False:
            return self._explained("BadGateway", symptom)
        checked = self.through.public_roots
        if checked and checked.failure in (Failure.CERTIFICATE_UNTRUSTED, Failure.CERTIFICATE_NAME):
            cause = (
                f"The controller checks the certificate of {self.target}, which does not pass against the "
                f"public roots: {self.check.advice.trust}."
            )
        elif self.direct.holds:
            cause = (
                f"{self.target} answers the operator, so check the controller's log, and its DNS, "
                "egress rules and trust in the certificate."
            )
        else:
            cause = "Check that the backend runs, and listens on that port with that protocol."
        return Judgement(False, "BadGateway", f"{symptom}. {cause}")

    def _not_routed(self, what: str) -> Judgement:
        message = f"the controller has no route for {self.client}, and {what}. {self.check.advice.not_routed}"
        return Judgement(False, "NotRouted", message)

    def _explained(self, reason: str, symptom: str) -> Judgement:
        return Judgement(False, reason, f"{symptom}: {self.direct.message}", explained=True)


def _inconclusive(message: str) -> Judgement:
    return Judgement(None, "Inconclusive", message)


def _alike(reply: Reply, other: Reply) -> bool:
    return reply.resembles(other) and other.resembles(reply) and reply.length == other.length


def _could_be(reply: Reply, own: Reply) -> bool:
    return reply.resembles(own) and (reply.length == own.length or not reply.length or not own.length)

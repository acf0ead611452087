"""When TLS connections are kept between probes."""

import asyncio

import pytest

from routekeeper.probe.model import Failure, Request
from routekeeper.probe.transport import http, pool
from tests.unit.probe.transport.servers import CA, OK, TRUSTING, context, serving


def connections_used(answer, probes, between=lambda server: None, then=b"", upstreams=6000):
    async def run():
        kept, server, heads = pool.ConnectionPool(10), context(), []
        for number in range(6000):
            kept.plan(number, 30, 1)
        for number in range(upstreams, 6000):
            kept.plan(number, 30, -1)
        async with serving(answer, then, tls=server, heads=heads) as port:
            outcomes = []
            for _ in range(probes):
                outcomes.append(await http.send("127.0.0.1", Request(port, "api.test", tls=TRUSTING), kept))
                between(server)
            kept.sweep(everything=True)
        return len({peer for peer, _ in heads}), outcomes

    return asyncio.run(run())


def test_every_probe_shakes_hands_while_that_is_affordable():
    assert connections_used(OK, 5, upstreams=290)[0] == 5


@pytest.mark.parametrize(
    "answer", [OK, b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n"]
)
def test_connections_are_kept_under_load(answer):
    used, outcomes = connections_used(answer, 5)
    assert (used, {each.status for each in outcomes}) == (1, {200})


def test_an_endless_body_is_not_read_to_keep_a_connection():
    used, outcomes = connections_used(b"HTTP/1.1 200 OK\r\n\r\n", 2, then=b"x" * 65536)
    assert (used, {each.status for each in outcomes}) == (2, {200})


def test_a_kept_connection_hides_a_bad_certificate_only_for_its_maximum_age(monkeypatch):
    monkeypatch.setattr(pool, "MAX_AGE", 0)
    _, outcomes = connections_used(OK, 3, CA.issue("other.test").configure_cert)
    assert [each.failure for each in outcomes] == [None, Failure.CERTIFICATE_NAME, Failure.CERTIFICATE_NAME]

"""Look-ups against a DNS server on loopback that each test scripts."""

import asyncio
import socket

import dns.asyncresolver
import dns.message
import dns.nameserver
import dns.rcode
import dns.rrset
import pytest

from routekeeper.probe.transport.dns import Answer, look_up, resolver_from

SOA = dns.rrset.from_text("test.", 60, "IN", "SOA", "ns.test. admin.test. 1 1 1 1 7")
ZONE = {
    ("both.test.", "A"): [("both.test.", 30, "A", "192.0.2.9", "192.0.2.1")],
    ("both.test.", "AAAA"): [("both.test.", 20, "AAAA", "2001:DB8:0::1")],
    ("alias.test.", "A"): [
        ("alias.test.", 5, "CNAME", "Middle.test."),
        ("middle.test.", 50, "CNAME", "end.test."),
        ("end.test.", 50, "A", "192.0.2.2"),
        ("unrelated.test.", 50, "A", "192.0.2.3"),
    ],
    ("circle.test.", "A"): [("circle.test.", 5, "CNAME", "circle.test.")],
    ("half.test.", "A"): [("half.test.", 30, "A", "192.0.2.4")],
    ("half.test.", "AAAA"): dns.rcode.SERVFAIL,
    ("halfempty.test.", "A"): None,
    ("gone.test.", "A"): dns.rcode.NXDOMAIN,
    ("gone.test.", "AAAA"): dns.rcode.NXDOMAIN,
    ("silent.test.", "A"): None,
    ("silent.test.", "AAAA"): None,
    ("garbled.test.", "A"): b"\x81\x80\xff\xff" * 5,
    ("big.test.", "A"): [("big.test.", 30, "A", *(f"192.0.2.{n}" for n in range(200)))],
}


def reply_to(data, limit):
    query = dns.message.from_wire(data)
    entry = ZONE.get((query.question[0].name.to_text(), query.question[0].rdtype.name), [])
    if entry is None or isinstance(entry, bytes):
        return entry and data[:2] + entry
    reply = dns.message.make_response(query)
    if isinstance(entry, list):
        reply.answer = [dns.rrset.from_text(name, ttl, "IN", *rest) for name, ttl, *rest in entry]
    else:
        reply.set_rcode(entry)
    reply.authority = [] if reply.answer else [SOA]
    return reply.to_wire(max_size=limit, prefer_truncation=True)


class OverUDP(asyncio.DatagramProtocol):
    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, data, sender):
        if reply := reply_to(data, 1232):
            self.transport.sendto(reply, sender)


async def over_tcp(reader, writer):
    reply = reply_to(await reader.readexactly(int.from_bytes(await reader.readexactly(2))), 65535)
    writer.write(len(reply).to_bytes(2) + reply)
    writer.close()


def ask(name, before=(), limit=3.0):
    async def run():
        async with await asyncio.start_server(over_tcp, "127.0.0.1", 0) as server:
            address = server.sockets[0].getsockname()
            udp, _ = await asyncio.get_running_loop().create_datagram_endpoint(OverUDP, address)
            resolver = dns.asyncresolver.Resolver(configure=False)
            resolver.nameservers = [dns.nameserver.Do53Nameserver(*each) for each in (*before, address)]
            resolver.timeout = limit / 3
            try:
                return await look_up(name, resolver, limit)
            finally:
                udp.close()

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("both.test", Answer(("192.0.2.1", "192.0.2.9", "2001:db8::1"), ttl=20)),
        ("alias.test.", Answer(("192.0.2.2",), ("middle.test", "end.test"), ttl=5)),
        ("circle.test", Answer(ttl=7, error="the A query failed: its CNAME chain does not end")),
        ("gone.test", Answer(ttl=7, missing=True)),
        ("empty.test", Answer(ttl=7, missing=True)),
        ("half.test", Answer(("192.0.2.4",), (), 30, "the AAAA query failed: 127.0.0.1 answered SERVFAIL")),
        ("192.0.2.7", Answer(("192.0.2.7",), ttl=3600)),
        ("a..b", Answer(error="it is not a valid DNS name")),
        ("x" * 64 + ".test", Answer(error="it is not a valid DNS name")),
    ],
)
def test_answers(name, answer):
    assert ask(name) == answer


@pytest.mark.parametrize("name", ["silent.test", "halfempty.test", "garbled.test"])
def test_a_failed_query_is_an_error_and_never_a_missing_name(name):
    answer = ask(name, limit=0.3)
    assert answer.error
    assert not answer.missing


def test_a_truncated_reply_is_asked_again_over_tcp():
    assert len(ask("big.test").addresses) == 200


def test_the_next_server_is_asked_when_one_is_silent():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        answer = ask("both.test", before=[silent.getsockname()], limit=1.8)
    assert (len(answer.addresses), answer.error) == (3, None)


@pytest.mark.parametrize(
    ("text", "servers"),
    [
        (
            "# nameserver 192.0.2.9\nnameserver 192.0.2.1 # x\r\nnameserver\nnameserver ::1\n",
            ["192.0.2.1", "::1"],
        ),
        ("", ["127.0.0.1"]),
    ],
)
def test_servers_are_read_as_the_c_library_reads_them(tmp_path, text, servers):
    (tmp_path / "resolv.conf").write_text(text)
    assert resolver_from(str(tmp_path / "resolv.conf")).nameservers == servers

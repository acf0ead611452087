"""Asks the servers in resolv.conf for a name's addresses.

Names are absolute: a search domain would let `api.example.net` mean a Service of the cluster. dnspython reads
the replies, but both questions share one plain socket, as its resolver costs several times the CPU.
"""

import asyncio
import ipaddress
import secrets
import socket
import struct
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import dns.exception
import dns.flags
import dns.message
import dns.name
import dns.rcode
from dns.rdatatype import RdataType

Server = tuple[str, int]

RESOLV_CONF = Path("/etc/resolv.conf")
TIMEOUT = 5.0
_ROUNDS = 3
_MAX_SERVERS = 3
_MAX_ALIASES = 16
_REREAD_AFTER = 10.0
_TYPES = (RdataType.A, RdataType.AAAA)
_EDNS = b"\0" + struct.pack("!HHIH", RdataType.OPT, 1232, 0, 0)
_FAILURES = (OSError, EOFError, dns.exception.DNSException)


@dataclass(frozen=True, slots=True)
class Answer:
    addresses: tuple[str, ...] = ()
    """Sorted. With an `error`, they are only those of the family that did answer."""
    aliases: tuple[str, ...] = ()
    """The CNAME chain, in order, in lower case and without final dots."""
    ttl: float = 0.0
    """Seconds for which the answer holds; 0 where the server did not say."""
    error: str | None = None
    """Why the answer is absent or incomplete. It is None for a name that is known to be missing."""
    missing: bool = False
    """The name does not exist, or has no address."""


async def look_up(name: str, servers: Sequence[Server] | None = None, limit: float = TIMEOUT) -> Answer:
    """Takes at most `limit` seconds and never raises. An IP address is its own answer."""
    if literal := _address(name):
        return Answer((literal,), ttl=3600.0)
    try:
        absolute = dns.name.from_text(name)
    except (dns.exception.DNSException, ValueError, struct.error):
        return Answer(error="it is not a valid DNS name")
    servers = servers or _configured.servers()
    replies: dict[RdataType, dns.message.Message] = {}
    errors: dict[RdataType, str] = {}
    attempts = [*servers] * _ROUNDS
    for server in attempts:
        try:
            async with asyncio.timeout(limit / len(attempts)):
                await _ask(server, absolute, replies, errors)
        except TimeoutError:
            problem = f"no reply from {server[0]}"
        except _FAILURES as error:
            problem = f"cannot ask {server[0]} ({getattr(error, 'strerror', None) or 'bad reply'})"
        else:
            problem = ""
        if len(replies) == len(_TYPES):
            break
        for kind in _TYPES:
            if problem:
                errors.setdefault(kind, problem)
    return _combine(absolute, replies, errors)


def _address(text: str) -> str | None:
    if ":" not in text and not text[-1:].isdigit():
        return None
    try:
        return str(ipaddress.ip_address(text))
    except ValueError:
        return None


async def _ask(
    server: Server,
    name: dns.name.Name,
    replies: dict[RdataType, dns.message.Message],
    errors: dict[RdataType, str],
) -> None:
    """Asks one server the questions that `replies` still lacks."""
    loop = asyncio.get_running_loop()
    wire = name.to_wire()
    assert wire is not None
    first_id = secrets.randbits(16)
    waiting: dict[bytes, tuple[RdataType, bytes]] = {}
    family = socket.AF_INET6 if ":" in server[0] else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM) as channel:
        channel.setblocking(False)
        channel.connect(server)
        for offset, kind in enumerate(kind for kind in _TYPES if kind not in replies):
            header = struct.pack("!6H", first_id ^ offset, dns.flags.RD, 1, 0, 0, 1)
            query = header + wire + struct.pack("!HH", kind, 1) + _EDNS
            waiting[query[:2]] = kind, query
            channel.send(query)
        while waiting:
            data = await loop.sock_recv(channel, 4096)
            if len(data) < 12 or data[:2] not in waiting:
                await asyncio.sleep(
                    0
                )  # A read that need not wait does not yield, so the timeout could not strike.
                continue
            kind, query = waiting.pop(data[:2])
            if int.from_bytes(data[2:4]) & dns.flags.TC:
                data = await _ask_over_tcp(server, query)
            # Most names have no IPv6 address, and reading the SOA record that says so is the slowest part.
            is_empty = kind is RdataType.AAAA and data[3] & 0xF == dns.rcode.NOERROR and data[6:8] == bytes(2)
            reply = dns.message.from_wire(data, ignore_trailing=True, question_only=is_empty)
            code = reply.rcode()
            if code not in (dns.rcode.NOERROR, dns.rcode.NXDOMAIN):
                errors[kind] = f"{server[0]} answered {dns.rcode.to_text(code)}"
            elif [(asked.name, asked.rdtype) for asked in reply.question] != [(name, kind)]:
                errors[kind] = f"{server[0]} answered another question"
            else:
                replies[kind] = reply


async def _ask_over_tcp(server: Server, query: bytes) -> bytes:
    reader, writer = await asyncio.open_connection(*server)
    try:
        writer.write(len(query).to_bytes(2) + query)
        return await reader.readexactly(int.from_bytes(await reader.readexactly(2)))
    finally:
        writer.close()


def _combine(
    name: dns.name.Name, replies: dict[RdataType, dns.message.Message], errors: dict[RdataType, str]
) -> Answer:
    addresses: set[str] = set()
    aliases: dict[str, None] = {}
    ttls: list[int] = []
    negative_ttls: list[int] = []
    for kind in _TYPES:
        if (reply := replies.get(kind)) is None:
            continue
        owner = name
        for _ in range(_MAX_ALIASES):
            link = next((r for r in reply.answer if r.rdtype == RdataType.CNAME and r.name == owner), None)
            if link is None:
                break
            owner = link[0].target
            aliases[owner.to_text(omit_final_dot=True).lower()] = None
            ttls.append(link.ttl)
        for records in reply.answer:
            if records.rdtype == kind and records.name == owner:
                addresses.update(str(ipaddress.ip_address(record.address)) for record in records)
                ttls.append(records.ttl)
        negative_ttls += [min(r.ttl, r[0].minimum) for r in reply.authority if r.rdtype == RdataType.SOA]
    failed = [kind for kind in _TYPES if kind not in replies]
    error = None
    if len(failed) == len(_TYPES):
        error = errors[failed[0]]
    elif failed:
        error = f"the {failed[0].name} query failed: {errors[failed[0]]}"
    ttl = min(ttls if addresses else ttls + negative_ttls, default=0)
    return Answer(tuple(sorted(addresses)), tuple(aliases), float(ttl), error, not addresses and not error)


class _Configuration:
    """resolv.conf, read again now and then."""

    def __init__(self) -> None:
        self._servers: tuple[Server, ...] = ()
        self._read_at = 0.0
        self.search: tuple[str, ...] = ()

    def servers(self) -> tuple[Server, ...]:
        if not self._servers or time.monotonic() - self._read_at > _REREAD_AFTER:
            try:
                text = RESOLV_CONF.read_text(errors="replace")
            except OSError:
                text = ""
            self._servers, self._read_at = servers_in(text), time.monotonic()
            searches = [line.split()[1:] for line in text.splitlines() if line.split()[:1] == ["search"]]
            self.search = tuple(searches[-1][:6]) if searches else ()
        return self._servers


def search_domains() -> tuple[str, ...]:
    """For a caller that does mean a name inside the cluster."""
    _configured.servers()
    return _configured.search


def servers_in(resolv_conf: str) -> tuple[Server, ...]:
    """As the C library reads them: the first three, and the local host when there is none."""
    lines = (line.split() for line in resolv_conf.splitlines())
    named = (_address(words[1]) for words in lines if len(words) > 1 and words[0] == "nameserver")
    return tuple((address, 53) for address in named if address)[:_MAX_SERVERS] or (("127.0.0.1", 53),)


_configured = _Configuration()

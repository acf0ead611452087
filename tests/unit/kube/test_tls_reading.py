import contextlib
import random
import ssl
import tracemalloc

import pytest
import trustme

from routekeeper.kube.tls_reading import RecordReader

ASKED_BY_THE_LOOP = 256 * 1024


@pytest.fixture
def ends():
    """A client and a server that have shaken hands in memory."""
    authority = trustme.CA()
    asking, serving = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.configure_trust(asking)
    authority.issue_cert("api.test").configure_cert(serving)
    asking.sslobject_class = RecordReader
    down, up = ssl.MemoryBIO(), ssl.MemoryBIO()
    pair = asking.wrap_bio(down, up, server_hostname="api.test"), serving.wrap_bio(up, down, server_side=True)
    for end in pair * 2:
        with contextlib.suppress(ssl.SSLWantReadError):
            end.do_handshake()
    return pair


def test_an_answer_of_many_records_arrives_whole(ends):
    client, server = ends
    sent, received = random.Random(1).randbytes(100_000), b""
    server.write(sent)
    with contextlib.suppress(ssl.SSLWantReadError):
        while chunk := client.read(ASKED_BY_THE_LOOP):
            received += chunk
    assert received == sent


def test_a_short_answer_does_not_allocate_all_that_was_asked_for(ends):
    client, server = ends
    server.write(b"{}")
    tracemalloc.start()
    try:
        assert client.read(ASKED_BY_THE_LOOP) == b"{}"
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < ASKED_BY_THE_LOOP / 8


def test_the_end_of_the_connection_reads_as_nothing(ends):
    client, server = ends
    with contextlib.suppress(ssl.SSLWantReadError):
        server.unwrap()
    assert client.read(ASKED_BY_THE_LOOP) == b""

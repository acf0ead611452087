"""The certificates that clients are shown."""

import pytest

from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.clusters import (
    ingress,
    served_by,
    verdict,
)


def tls(*hosts, secret="pair", **fields):
    entry = {"hosts": list(hosts), "secretName": secret}
    return [ingress(tls=[entry], **fields), c.secret("pair", "tls.crt", "tls.key")]


CASES = {
    "wildcard certificate": ("nginx", tls("*.example.com"), ""),
    "wildcard rule": ("nginx", tls("a.example.com", host="*.example.com"), ""),
    "spare host": ("nginx", tls("shop.example.com", "www.example.com"), ""),
    "other host": ("nginx", tls("www.example.com"), "TLSHostMismatch?"),
    "hostless rule, one store": ("traefik", tls("www.example.com", host=""), ""),
    "ALB has its own certificates": ("alb", tls("www.example.com", secret="gone"), ""),
    "a Certificate makes it": (
        "nginx",
        [*tls("shop.example.com", secret="new"), c.manifest("Certificate", spec={"secretName": "new"})],
        "",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_verdict(name):
    class_name, changes, expected = CASES[name]
    assert verdict(served_by(class_name, *changes)) == expected

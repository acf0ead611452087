"""A caBundle reaches a controller only as certificates that it can parse."""

import base64
import textwrap
from pathlib import Path

import certifi
import pytest

from routekeeper.dialects.shared import authorities
from tests.gateways import on_gateway, site
from tests.planning import message, of_kind, plan_for, plan_in, reasons
from tests.route_specs import CA, external, route

NEGATIVE = Path(__file__).with_name("negative-serial.pem").read_text()
AS_TYPED = {
    "indented": textwrap.indent(CA, "  "),
    "byte order mark": "\ufeff" + CA,
    "CRLF": CA.replace("\n", "\r\n"),
    "folded by YAML": CA.replace("\n", " "),
    "comments and a repeat": f"# Issuer: Zürich\n{CA}\nsubject=CN = again\n{CA.strip()}",
}


@pytest.mark.parametrize("typed", AS_TYPED.values(), ids=AS_TYPED)
def test_certificates_are_written_afresh(typed):
    rule = external(tls={"caBundle": typed})
    for dialect in (
        "haproxy-ingress",
        "haproxytech",
        "ingress-nginx",
        "traefik",
        "contour",
        "f5-nginx",
        "kong",
    ):
        [secret] = of_kind(plan_for(dialect, route(rule)), "Secret")
        assert base64.b64encode(CA.encode()).decode() in secret["data"].values()
    assert [each["data"] for each in of_kind(plan_in(site(), on_gateway(rule)), "ConfigMap")] == [
        {"ca.crt": CA}
    ]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        (CA + NEGATIVE, "negative serial number in certificate 2"),
        (CA + CA[:200], "not readable PEM"),
        (CA + CA[200:], "not readable PEM"),
        (CA.replace("\nMII", "\nAAA"), "not readable PEM at certificate 1"),
        (CA.replace("\nMII", "\néII"), "not readable PEM at certificate 1"),
        (CA + CA.replace("CERTIFICATE", "X509 CRL"), "nothing else"),
    ],
    ids=range(6),
)
def test_what_a_controller_would_not_parse_is_refused(typed, said):
    planned = plan_for("haproxy-ingress", route(external(tls={"caBundle": typed})))
    assert (reasons(planned), planned.objects) == (["InvalidSpec"], [])
    assert said in message(planned)


def test_every_public_root_is_accepted():
    assert len(authorities.read(certifi.contents()).authorities) == certifi.contents().count("-----BEGIN")

"""What is written for Kong, which the lab cannot run."""

import base64

from routekeeper.lab import Authority
from tests.planning import (
    message,
    plan_for,
    reasons,
    settings_of,
)
from tests.route_specs import CA, external, route
from tests.unit.dialects.samples import PAY, SECRET, TLS


def test_kong_keeps_the_upstream_on_the_service_and_one_ca_in_each_secret():
    rule = PAY | external("https://api.example.net/v2", tls={"caBundle": CA + Authority().pem})
    *secrets, backend, ingress = plan_for("kong", route(rule, tls=TLS), SECRET).objects
    assert settings_of(backend, "konghq.com/") == {
        "protocol": "https",
        "host-header": "api.example.net",
        "path": "/v2",
        "read-timeout": "1500",
        "tls-verify": "true",
        "tls-verify-depth": "5",
        "ca-certificates-secrets": ",".join(each["metadata"]["name"] for each in secrets),
    }
    assert settings_of(ingress, "konghq.com/") == {
        "protocols": "https",
        "https-redirect-status-code": "308",
        "preserve-host": "false",
        "strip-path": "true",
    }
    assert [each["metadata"]["labels"]["konghq.com/ca-cert"] for each in secrets] == ["true", "true"]
    assert base64.b64decode(secrets[0]["data"]["cert"]).decode() == CA
    elsewhere = plan_for("kong", route(PAY, name="other")).objects[0]
    assert elsewhere["data"]["id"] == secrets[0]["data"]["id"] != secrets[1]["data"]["id"]


def test_kong_refuses_to_verify_against_public_roots_that_it_lacks():
    planned = plan_for("kong", route(external()))
    assert reasons(planned) == ["Unsupported"]
    assert "external.tls.caBundle" in message(planned)
    for tls in ({"caBundle": CA}, {"insecureSkipVerify": True}):
        assert reasons(plan_for("kong", route(external(tls=tls)))) == []

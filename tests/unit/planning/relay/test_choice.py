"""Which rules are relayed, and what a relay is made of."""

import json

import pytest

from routekeeper.dialects import registry
from routekeeper.planning import plan, support
from routekeeper.planning.relay.settings import RelaySettings
from routekeeper.planning.relay.workload import CONFIG_ANNOTATION
from tests import planning
from tests.planning import message, of_kind, reasons

ON = RelaySettings(is_enabled=True)
PARTNER = {"external": {"url": "https://api.example.net"}}
KEY = {"name": "X-Api-Key", "valueFrom": {"secretKeyRef": {"name": "upstream-key", "key": "token"}}}
WITH_KEY = PARTNER | {"requestHeaders": {"set": [KEY]}}


def planned(rule, dialect="traefik", options=ON, others=(), policy=None, **spec):
    place = {"parentRefs": [{"name": "web"}]} if dialect == "gateway" else {"ingressClassName": "web"}
    spec = {"hosts": ["shop.example.com"], "rules": [rule]} | place | spec
    body = {
        "apiVersion": "routekeeper.io/v1alpha1",
        "kind": "ExternalRoute",
        "metadata": {"name": "shop"},
        "spec": spec,
    }
    settings = {"relay": options} | ({"policy": policy} if policy else {})
    return planning.plan_for(dialect, body, planning.service(), *others, **settings)


def is_relayed(result):
    return bool(of_kind(result, "Deployment"))


def test_without_the_flag_the_refusal_names_it_only_where_it_would_help():
    off = RelaySettings()
    for result in (
        planned(WITH_KEY, options=off),
        planned(PARTNER, "gke", off),
        planned(PARTNER, options=off, relay="Always"),
    ):
        assert (reasons(result), "--relay" in message(result), result.objects) == (["Unsupported"], True, [])
    assert "--relay" not in message(planned(WITH_KEY, options=off, relay="Never"))
    assert "--relay" not in message(planned(PARTNER, "gke", off, tls={"mode": "Passthrough"}))


def test_auto_relays_only_what_the_controller_cannot_express():
    assert planned(PARTNER).objects == planned(PARTNER, options=RelaySettings()).objects
    assert is_relayed(planned(WITH_KEY))
    assert is_relayed(planned(PARTNER, relay="Always"))
    assert not is_relayed(planned({"service": {"name": "api", "port": 80}}, relay="Always"))
    assert reasons(planned(WITH_KEY, relay="Never")) == ["Unsupported"]


@pytest.mark.parametrize("dialect", sorted(registry.DIALECTS))
def test_with_the_relay_every_controller_takes_every_field_of_an_upstream(dialect):
    rules = {field: rule for field, (rule, rest) in support.cases().items() if "Passthrough" not in field}
    del rules["`service.namespace`"]
    secured = {"tls": {} if dialect in ("alb", "gateway") else {"secretName": "shop-tls"}}
    refused = {
        field: message(result)
        for field, rule in rules.items()
        if "Unsupported" in reasons(result := planned(rule, dialect, **(secured if "GRPC" in field else {})))
    }
    assert refused == {}


@pytest.mark.parametrize("url", ["http://169.254.169.254", "http://localhost", "http://db.other.svc"])
def test_the_policy_holds_for_every_backend(url):
    for standby in ({"backup": True}, {"weight": 0}):
        result = planned({"backends": [PARTNER, {"external": {"url": url}} | standby]})
        assert (reasons(result), result.objects) == (["UpstreamDenied"], [])


def test_the_secret_prefix_can_be_chosen():
    assert reasons(planned(WITH_KEY, policy=plan.UpstreamPolicy(secret_prefix="partner-"))) == [
        "SecretDenied"
    ]


@pytest.mark.parametrize(
    ("allowed", "expected"),
    [
        ("default", []),
        ("a, default", []),
        ("*", []),
        ("defaults", ["RefNotPermitted"]),
        (None, ["RefNotPermitted"]),
    ],
)
def test_a_service_of_another_namespace_must_consent(allowed, expected):
    theirs = planning.service("invoices")
    theirs["metadata"] |= {
        "namespace": "billing",
        "annotations": {"routekeeper.io/allow-from": allowed} if allowed else {},
    }
    result = planned({"service": {"name": "invoices", "namespace": "billing", "port": 80}}, others=[theirs])
    assert (reasons(result), bool(result.objects)) == (expected, not expected)


def test_a_header_may_not_be_named_twice_in_any_letter_case():
    result = planned(PARTNER | {"requestHeaders": {"set": [KEY], "remove": ["x-api-key"]}})
    assert (reasons(result), message(result)) == (
        ["InvalidSpec"],
        "spec.rules[0].requestHeaders: names the header x-api-key twice",
    )


def test_names_of_secrets_and_keys_stay_out_of_the_configuration():
    (deployment,) = of_kind(planned(WITH_KEY), "Deployment")
    template = deployment["spec"]["template"]
    assert "upstream-key" not in template["metadata"]["annotations"][CONFIG_ANNOTATION]
    assert "upstream-key" in json.dumps(template["spec"]["volumes"])

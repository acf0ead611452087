"""Every source reads whatever a file may hold, and says truly where each part came from."""

import hypothesis.strategies as st
import pytest
from hypothesis import given

from routekeeper.dialects import registry
from routekeeper.routing import sources
from tests.unit.routing.specs import SPECS

ODD = st.sampled_from([None, 0, True, "", "x", [], {}, [None], [{}], {"x": []}])


def read(kind, spec):
    body = {
        "apiVersion": sources.KINDS[kind].api_version,
        "kind": kind,
        "metadata": {"name": "r"},
        "spec": spec,
    }
    return body, sources.route_of(registry.parse_manifest(body))


def value_at(body, field):
    for step in field:
        body = body[step]
    return body


def damaged(value, data):
    if data.draw(st.integers(0, 7)) == 7:
        return data.draw(ODD)
    if isinstance(value, dict):
        return {key: damaged(item, data) for key, item in value.items()}
    return [damaged(item, data) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("kind", SPECS)
def test_a_rule_and_its_backend_name_their_fields(kind):
    body, route = read(kind, SPECS[kind])
    [rule] = route.rules
    [backend] = rule.backends
    assert (rule.host, rule.path) == ("shop.test", "/" if route.passthrough else "/api")
    assert (backend.service, backend.port) == ("web", 80)
    assert value_at(body, backend.name_field) == "web"
    assert value_at(body, backend.port_field) in (80, {"number": 80})
    assert route.passthrough or value_at(body, rule.path_field) == "/api"


@given(st.sampled_from(sorted(SPECS)), st.data())
def test_a_damaged_spec_is_still_read(kind, data):
    _, route = read(kind, damaged(SPECS[kind], data))
    assert all(isinstance(rule.host, str) and isinstance(rule.path, str) for rule in route.rules)

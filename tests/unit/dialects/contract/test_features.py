"""Whatever a dialect does not declare is refused, so that no field can be dropped in silence."""

import re
from typing import Annotated

import pydantic
import pytest

from routekeeper.api import route as api
from routekeeper.api import schema
from routekeeper.dialects import registry
from routekeeper.dialects.contract import features, writing
from routekeeper.dialects.contract.features import Feature
from routekeeper.planning import spec, support
from tests import planning
from tests.route_specs import SERVICE, route

DIALECTS = sorted(registry.DIALECTS)
RULE = {"service": SERVICE}


def plan_on(dialect, rule, **rest):
    body = route(rule, **rest)
    if dialect == "gateway":
        del body["spec"]["ingressClassName"]
        body["spec"]["parentRefs"] = [{"name": "web"}]
    return planning.plan_for(dialect, body, planning.service())


def fields_of(node, prefix=""):
    """Every field of a CRD schema, and every value of one that has a fixed set, but for its default."""
    for name, field in node.get("items", node).get("properties", {}).items():
        if "enum" in field:
            yield from (f"{prefix}{name}={each}" for each in field["enum"] if each != field.get("default"))
        else:
            yield prefix + name
        yield from fields_of(field, f"{prefix}{name}.")


def test_every_spec_field_is_accounted_for():
    every = fields_of(schema.structural(api.RouteSpec))
    # One of several backends is held to the same fields as a single one.
    alone = {re.sub(r"backends[.](?=external|service)", "", each) for each in every}
    assert alone == features.ACCOUNTED_FIELDS


def test_every_feature_has_a_row_in_the_support_table():
    shown = set()
    for rule, rest in support.cases().values():
        read = spec.read_route(planning.view_of(route(rule, **rest)))
        shown.update(features.used_by(read, read.rules[0]))
    assert shown == set(Feature)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_new_spec_field_is_refused_by_every_dialect(dialect, monkeypatch):
    class Rule(api.Rule):
        retries: int = 0

    class RouteSpec(api.RouteSpec):
        compress: bool = False
        rules: Annotated[list[Rule], pydantic.Field(min_length=1)]

    monkeypatch.setattr(api, "RouteSpec", RouteSpec)
    assert planning.reasons(plan_on(dialect, RULE | {"retries": 0})) == []
    for field, planned in (
        ("spec.rules.retries", plan_on(dialect, RULE | {"retries": 3})),
        ("spec.compress", plan_on(dialect, RULE, compress=True)),
    ):
        assert (planning.reasons(planned), planned.objects) == (["Unsupported"], [])
        assert field in planning.message(planned)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_feature_that_a_dialect_does_not_declare_is_refused(dialect, monkeypatch):
    exact = RULE | {"path": "/api", "pathType": "Exact"}
    assert planning.reasons(plan_on(dialect, exact)) == []
    writer = writing.writer_for(registry.named(dialect))
    monkeypatch.setattr(type(writer), "features", set(writer.features) - {Feature.EXACT_PATH})
    planned = plan_on(dialect, exact)
    assert (planning.reasons(planned), planned.objects) == (["Unsupported"], [])
    assert "pathType Exact" in planning.message(planned)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect_explains_only_the_features_that_it_lacks(dialect):
    writer = writing.writer_for(registry.named(dialect))
    assert not set(writer.refusals) & set(writer.features)
    assert all(": " in message for message in writer.refusals.values()), "each gives a way out"

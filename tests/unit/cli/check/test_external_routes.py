import pytest

from routekeeper.diagnosis.catalogue import routes
from tests.unit.cli.check.shop import check, errors

ROUTE = """\
apiVersion: routekeeper.io/v1alpha1
kind: ExternalRoute
metadata: {name: partner}
spec:
  ingressClassName: traefik
  hosts: [partner.example.com]
  rules:
    - path: /
      external: {url: "https://api.example.net"}
"""


@pytest.mark.parametrize(
    ("right", "wrong", "code", "line"),
    [
        ("url:", "uri:", "RouteInvalid", 9),
        ("api.example.net", "localhost", "RouteRefused", 8),
        ("traefik", "gce", "RouteRefused", 8),
    ],
)
def test_external_routes_that_would_not_be_served(cli, right, wrong, code, line):
    assert check(cli, ROUTE).code == 0
    result = check(cli, ROUTE.replace(right, wrong), "-o", "json")
    [finding] = result.json["findings"]
    assert (result.code, finding["code"], finding["line"]) == (1, code, line)


def test_a_route_of_a_class_that_is_not_in_the_files_is_not_checked(cli):
    route = ROUTE.replace("traefik", "public")
    assert [each["code"] for each in check(cli, route, "-o", "json").json["findings"]] == ["NotChecked"]
    assert errors(check(cli, route, "--complete", "-o", "json"))[0][0] == "ClassNotFound"


@pytest.mark.parametrize("entry", routes.ENTRIES, ids=lambda entry: entry.code)
def test_the_catalogue_examples_for_routes(cli, entry):
    head = "apiVersion: routekeeper.io/v1alpha1\nmetadata: {name: a}\n"
    assert errors(check(cli, head + entry.bad, "-o", "json")) == [(entry.code, "ExternalRoute/default/a")]
    assert errors(check(cli, head + entry.good, "-o", "json")) == []

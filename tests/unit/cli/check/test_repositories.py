"""`check -f .` at the root of the small repositories in tests/cases/repos, and of some that use Flux or Argo CD."""

import shutil
from pathlib import Path

import pytest
import yaml

from routekeeper.lab import objects
from tests.unit.cli import trees

REPOSITORIES = Path(__file__).parents[3] / "cases/repos"
HELM, UNRESTRICTED = ("--enable-helm",), ("--load-restrictor", "LoadRestrictionsNone")

pytestmark = pytest.mark.usefixtures("builders")


@pytest.fixture
def check(cli):
    def check(name=None, *flags):
        if name:
            shutil.copytree(REPOSITORIES / name, ".", dirs_exist_ok=True)
        return cli("check", "-f", ".", "-o", "json", *flags)

    return check


def loud(result):
    found = result.json["findings"]
    return sorted((each["severity"], each["code"]) for each in found if each["severity"] != "info")


@pytest.mark.parametrize(
    ("name", "flags", "code", "ingresses", "findings"),
    [
        ("two-folders-one-name", (), 0, 1, []),
        ("chart-in-repo", (), 0, 1, []),
        ("kustomize-helm-charts", HELM, 0, 1, []),
        ("kustomize-load-restrictor", UNRESTRICTED, 0, 1, []),
        ("placeholder-host", (), 0, 1, []),
        ("not-manifests", (), 0, 1, []),
        ("hidden-folder", (), 1, 1, [("error", "ServicePortNotFound")]),
        ("invalid-hosts", (), 1, 2, [("error", "InvalidIngress")] * 2),
        ("other-kinds", (), 1, 0, [("error", "ServicePortNotFound")] * 2),
    ],
)
def test_what_is_judged_and_found(check, name, flags, code, ingresses, findings):
    result = check(name, *flags)
    assert (result.code, result.err) == (code, "")
    assert (result.json["checked"]["ingresses"], loud(result)) == (ingresses, findings)


def test_a_fix_for_one_folder_leaves_its_namesake_alone(check, cli):
    check("two-folders-one-name")
    before = {path: path.read_bytes() for path in Path().rglob("*.yaml")}
    assert cli("fix", "-f", ".", "--unsafe", "--write").code == 0
    assert {path: path.read_bytes() for path in before} == before


def test_a_fault_is_found_in_the_one_overlay_that_has_it(check):
    result = check("overlay-hides-fault")
    (error,) = (each for each in result.json["findings"] if each["severity"] == "error")
    assert (result.code, error["environments"]) == (1, ["prod"])


@pytest.mark.parametrize(
    ("name", "option"), [("kustomize-helm-charts", HELM[0]), ("kustomize-load-restrictor", UNRESTRICTED[0])]
)
def test_a_build_that_needs_an_option_names_it_once(check, cli, name, option):
    check(name)
    result = cli("check", "-f", ".")
    assert (result.out + result.err).count(option) == 1


def test_one_broken_part_costs_one_line(check):
    result = check("kustomize-one-part-fails", *HELM)
    assert (result.code, len(result.err.splitlines()), result.json["checked"]["ingresses"]) == (2, 1, 1)


def test_a_route_is_imported_beside_a_chart(check, cli):
    check("chart-in-repo")
    assert yaml.safe_load(cli("import", "-f", ".", "--controller", "traefik").out)["kind"] == "ExternalRoute"


def test_a_rule_without_a_host_on_f5_names_the_flag(check):
    result = check("f5-hostless")
    assert result.code == 0
    assert "-allow-empty-ingress-host" in result.out


def test_a_release_of_a_chart_from_elsewhere_is_named(check):
    assert any("HelmRelease" in each["what"] for each in check("other-kinds").json["skipped"])


WEB = objects.manifest("v1", "Service", "web", spec={"ports": [{"port": 80}]})
CHART = {
    "chart/Chart.yaml": {"apiVersion": "v2", "name": "shop", "version": "1.0.0"},
    "chart/values.yaml": {"port": 80},
    "chart/templates/service.yaml": [WEB],
    "chart/templates/ingress.yaml": yaml.safe_dump(objects.ingress("shop", "shop.test", "web", 4321)).replace(
        "4321", "{{ .Values.port }}"
    ),
}


def flux(kind, name, **spec):
    group = "helm.toolkit.fluxcd.io/v2" if kind == "HelmRelease" else "kustomize.toolkit.fluxcd.io/v1"
    return objects.manifest(group, kind, name, spec=spec)


def test_a_chart_is_rendered_with_the_values_given_and_a_finding_names_its_template(check):
    trees.write(CHART)
    assert loud(check()) == []
    (finding,) = (
        each for each in check(None, "--set", "port=81").json["findings"] if each["severity"] == "error"
    )
    assert (finding["code"], finding["file"]) == ("ServicePortNotFound", "chart/templates/ingress.yaml")


@pytest.mark.parametrize("tool", ["flux", "argo"])
def test_each_cluster_gets_the_chart_with_its_own_values(check, tool):
    def release(port):
        if tool == "flux":
            chart = {
                "spec": {"chart": "./chart", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
            }
            return flux("HelmRelease", "shop", chart=chart, values={"port": port})
        source = {
            "repoURL": "https://git.test/shop",
            "path": "chart",
            "helm": {"valuesObject": {"port": port}},
        }
        spec = {"source": source, "destination": {"name": "in-cluster", "namespace": "shop"}}
        return objects.manifest("argoproj.io/v1alpha1", "Application", "shop", spec=spec)

    trees.write(CHART | {"clusters/good/shop.yaml": release(80), "clusters/bad/shop.yaml": release(81)})
    errors = [each for each in check().json["findings"] if each["severity"] == "error"]
    assert [(each["code"], each["environments"]) for each in errors] == [
        ("ServicePortNotFound", ["clusters/bad"])
    ]


def test_flux_fills_placeholders_for_each_cluster(check):
    def cluster(name):
        source = {"kind": "GitRepository", "name": "flux-system"}
        return flux(
            "Kustomization", "apps", path="./apps", sourceRef=source, postBuild={"substitute": {"HOST": name}}
        )

    trees.write(
        {
            "apps/shop.yaml": [WEB, objects.ingress("shop", "${HOST}", "web")],
            "clusters/good/apps.yaml": cluster("shop.test"),
            "clusters/bad/apps.yaml": cluster("Shop_Test"),
        }
    )
    errors = [each for each in check().json["findings"] if each["severity"] == "error"]
    assert [(each["code"], each["environments"], each["file"]) for each in errors] == [
        ("InvalidIngress", ["clusters/bad"], "apps/shop.yaml")
    ]

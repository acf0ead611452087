"""The model-labelled cases in tests/cases/wider, each a whole cluster, as `check` reports them."""

import pytest
import yaml

from routekeeper.diagnosis import survey
from tests.unit.diagnosis.clusters import CASES, case, snapshot_of

EXPECTED = yaml.safe_load((CASES / "wider/expected.yaml").read_text())
NAMES = sorted(path.stem for path in (CASES / "wider").glob("*.yaml") if path.stem in EXPECTED)
BROKEN = [name for name in NAMES if EXPECTED[name]["code"]]
HEALTHY = [f"{name}.fixed" if name in BROKEN else name for name in NAMES]
HAZARDS = {"alb-target-port-number-differs-from-container", "gke-probe-not-adopted-for-undeclared-port"}


def loud(bodies, **options):
    found = survey.survey(snapshot_of(bodies, **options), None).findings
    return {(each.severity.value, each.code, str(each.object)) for each in found if each.severity != "info"}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_case_gives_its_code_on_its_object_and_no_other_error(name):
    label = ("warning" if name in HAZARDS else "error", EXPECTED[name]["code"], EXPECTED[name]["object"])
    found = loud(case(f"wider/{name}"))
    assert label in found
    assert {each for each in found if each[0] == "error"} <= {label}


@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize("name", HEALTHY)
def test_a_fixed_or_healthy_case_is_quiet(name, complete):
    assert loud(case(f"wider/{name}"), complete=complete) == set()


@pytest.mark.parametrize("name", HEALTHY)
def test_leaving_any_one_object_out_of_the_files_is_no_error(name):
    bodies = case(f"wider/{name}")
    for left_out in bodies:
        found = loud([each for each in bodies if each is not left_out], complete=False)
        assert not [each for each in found if each[0] == "error"], left_out["kind"]

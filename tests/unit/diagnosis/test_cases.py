"""The model-labelled cases in tests/cases, each a whole cluster."""

import pytest

from tests.unit.diagnosis.clusters import CASES, EXPECTED, case, findings

NEEDS_A_PROBE = {"haproxy-externalname-redirect-loop"}
BROKEN = [name for name, label in EXPECTED.items() if label["code"] and name not in NEEDS_A_PROBE]
FIXED = sorted(path.stem for path in CASES.glob("*.fixed.yaml"))
HEALTHY = [name for name, label in EXPECTED.items() if not label["code"]]
TRAFFIC_FLOWS = {
    "nginx-externalname-host-header",
    "nginx-sni-annotations-without-secret",
    "nginx-invented-body-size-annotation",
    "nginx-timeout-with-unit",
}


def errors(name, **options):
    return {
        (each.code, str(each.object)) for each in findings(case(name), **options) if each.severity == "error"
    }


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_case_gives_its_code_on_its_object_and_no_other_error(name):
    label = (EXPECTED[name]["code"], EXPECTED[name]["object"])
    assert label in {(each.code, str(each.object)) for each in findings(case(name))}
    assert errors(name) == (set() if name in TRAFFIC_FLOWS else {label})


@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize("name", [*FIXED, *HEALTHY, *NEEDS_A_PROBE])
def test_a_fixed_or_healthy_case_gives_no_error_and_only_advisory_warnings(name, complete):
    loud = {each.code for each in findings(case(name), complete=complete) if each.severity != "info"}
    assert loud <= {"UpstreamHostNotSet", "UpstreamSNINotSet"}
    assert not errors(name, complete=complete)


@pytest.mark.parametrize("name", BROKEN)
def test_the_fixed_twin_loses_the_code(name):
    assert EXPECTED[name]["code"] not in {each.code for each in findings(case(f"{name}.fixed"))}


@pytest.mark.parametrize("name", [*FIXED, *HEALTHY])
def test_leaving_any_one_object_out_of_the_files_is_no_error(name):
    bodies = case(name)
    for left_out in bodies:
        found = findings([each for each in bodies if each is not left_out], complete=False)
        assert not [each for each in found if each.severity == "error"], left_out["kind"]

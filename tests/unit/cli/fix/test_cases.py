import shutil
from pathlib import Path

import pytest
import yaml

from tests.unit.cli.fix.sites import CASES

EXPECTED = yaml.safe_load((CASES / "expected.yaml").read_text())
A_PERSON_MUST_CHOOSE = {
    "class-field-and-annotation-disagree": "both classes exist",
    "f5-host-shared-without-master": "merge, or a master in one of two namespaces",
    "named-target-port-not-on-pod": "the Pods have two ports",
    "nginx-duplicate-host-and-path": "either Ingress may be the one to go",
    "nginx-externalname-is-ip": "a DNS name, or an EndpointSlice",
    "service-in-other-namespace": "either object may move",
    "tls-secret-in-other-namespace": "a private key would be copied",
    "traefik-externalname-not-enabled": "a security setting of the controller",
}
HEALTHY = [
    *CASES.glob("*.fixed.yaml"),
    *(CASES / f"{name}.yaml" for name, case in EXPECTED.items() if not case["code"]),
]


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if case["code"]])
def test_a_case_with_one_right_answer_ends_without_errors(cli, fix, tmp_path, name):
    path = Path(shutil.copy(CASES / f"{name}.yaml", tmp_path))
    left = int(name in A_PERSON_MUST_CHOOSE)
    assert fix(path, "--unsafe", "--write").code == left
    assert cli("check", "-f", path, "--complete").code == left
    once = path.read_bytes()
    assert not left or once == (CASES / path.name).read_bytes()
    fix(path, "--unsafe", "--write")
    assert path.read_bytes() == once


def test_a_healthy_case_has_nothing_to_fix(
    fix,
):
    assert [path.name for path in HEALTHY if "No fix to apply; 0" not in fix(path, "--unsafe").out] == []

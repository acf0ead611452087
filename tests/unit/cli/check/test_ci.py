"""Baselines, the pre-commit hook and the manual's CI job."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests import manual
from tests.unit.cli.check.shop import HEALTHY, SHOP, errors
from tests.unit.cli.trees import write

OTHER = SHOP.replace("shop.example.com", "other.example.com").replace("{name: shop}", "{name: other}")


def block(piece):
    return yaml.safe_load(next(each.text for each in manual.BLOCKS if each.matches("repositories.md", piece)))


def test_a_baseline_accepts_only_the_findings_in_it(cli):
    write({"shop.yaml": SHOP})
    assert cli("check", "-f", ".", "--write-baseline", "known.json").code == 0
    Path("shop.yaml").unlink()
    write({"moved/app.yaml": f"# Further down.\n\n{SHOP}"})
    result = cli("check", "-f", ".", "--baseline", "known.json")
    assert (result.code, "1 more in the baseline" in result.out) == (0, True)
    write({"moved/other.yaml": OTHER})
    result = cli("check", "-f", ".", "--baseline", "known.json", "-o", "json")
    assert (result.code, errors(result)) == (1, [("ServiceNotFound", "Ingress/default/other")])


def test_an_accepted_fault_is_new_in_another_environment(cli):
    write({"staging/app.yaml": SHOP, "prod/app.yaml": HEALTHY.replace("shop.example", "www.example")})
    cli("check", "-f", ".", "--write-baseline", "known.json")
    assert cli("check", "-f", ".", "--baseline", "known.json").code == 0
    write({"prod/app.yaml": SHOP.replace("shop.example", "www.example")})
    result = cli("check", "-f", ".", "--baseline", "known.json", "-o", "json")
    assert [each["environments"] for each in result.json["findings"] if each["severity"] == "error"] == [
        ["prod"]
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("", "line 1 is not JSON"),
        ("[]", "an object with a list of findings"),
        ('{"findings": [{}]}', "is missing"),
        ("{\n<<<<<<< HEAD", "line 2 is not JSON"),
    ],
)
def test_a_bad_baseline_costs_one_line(cli, text, cause):
    write({"shop.yaml": SHOP} | ({} if text is None else {"known.json": text}))
    result = cli("check", "-f", "shop.yaml", "--baseline", "known.json")
    assert (result.code, result.out, result.err.count("\n"), "known.json" in result.err) == (2, "", 1, True)
    assert cause in result.err


def test_the_pre_commit_hook(cli):
    [hook] = yaml.safe_load((manual.ROOT / ".pre-commit-hooks.yaml").read_text())
    [used] = block("repos:")["repos"][0]["hooks"]
    _, *arguments = shlex.split(hook["entry"])
    write({"shop.yaml": SHOP})
    assert (used["id"], cli(*arguments).code) == (hook["id"], 1)
    cli(*arguments, "--write-baseline", used["args"][1])
    assert cli(*arguments, *used["args"]).code == 0


def test_the_ci_job_reports_a_change_and_fails_on_a_fault(cli, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("runner")
    variables = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "RUNNER_TEMP": str(temporary),
        "GITHUB_BASE_REF": "main",
        "GITHUB_STEP_SUMMARY": str(temporary / "summary"),
    }

    def run(script):
        return subprocess.run(["bash", "-ec", script], env=variables, capture_output=True).returncode

    write({"shop.yaml": HEALTHY})
    commit = "git -c user.name=a -c user.email=a@example.com commit -m a"
    assert run(f"git init; git add .; {commit}; git update-ref refs/remotes/origin/main HEAD") == 0
    write({"shop.yaml": SHOP})
    *_, compare, check = block("on: pull_request")["jobs"]["routes"]["steps"]
    assert (run(compare["run"]), run(check["run"])) == (0, 1)
    assert "`http://shop.example.com/` | **no longer served**" in (temporary / "summary").read_text()


def test_a_full_disk_costs_one_line(cli):
    write({"shop.yaml": SHOP})
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "routekeeper", "check", "-f", "shop.yaml"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        2,
        "routekeeper: cannot write the output: No space left on device\n",
    )

import subprocess
import sys

import pytest

from tests.unit.cli.check.shop import HEALTHY, SHOP, check, errors

NOTED = HEALTHY.replace("{name: shop}", "{name: shop, annotations: {nginx.org/rewrites: a}}")


@pytest.mark.parametrize(
    ("text", "flags", "code"),
    [
        (HEALTHY, ["--fail-on", "info"], 0),
        (SHOP, [], 1),
        (SHOP, ["--fail-on", "never"], 0),
        (SHOP, ["--ignore", "ClassMissing,servicenotfound"], 0),
        (SHOP.replace("{name: shop}", "{name: shop, annotations: {routekeeper.io/ignore: '*'}}"), [], 0),
        (NOTED, [], 0),
        (NOTED, ["--fail-on", "warning"], 1),
        (SHOP, ["--ignore", "NoSuchCode"], 2),
        (SHOP, ["--controller", "apache"], 2),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_exit_codes(cli, text, flags, code):
    assert cli("check", "-f", "-", "--complete", *flags, stdin=text).code == code


def test_controller_option_answers_what_breaks_after_a_move(cli):
    assert errors(check(cli, HEALTHY, "--complete", "-o", "json")) == []
    moved = check(cli, HEALTHY, "--complete", "-o", "json", "--controller", "traefik=alb")
    assert "ServiceTypeUnsupported" in [each["code"] for each in moved.json["findings"]]


def test_checking_files_imports_nothing_heavy(tmp_path):
    (tmp_path / "shop.yaml").write_text(SHOP)
    command = [sys.executable, "-X", "importtime", "-m", "routekeeper", "check", "-f", tmp_path, "--complete"]
    done = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "yaml" in imported) == (1, True)
    assert not imported & {"pydantic", "kopf", "kubernetes", "aiohttp", "cryptography", "requests", "rich"}

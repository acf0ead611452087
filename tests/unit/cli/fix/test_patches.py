import json
import random
import subprocess
from pathlib import Path

import pytest

from routekeeper.cli.fix import patches
from tests.unit.cli.fix.sites import CASES
from tests.unit.repair import scenes


@pytest.mark.parametrize("name", ["haproxy-v1beta1-ingress", "traefik-service-annotation-on-ingress"])
def test_the_output_is_a_patch_that_does_what_write_does(fix, name):
    for copy in ("patched.yaml", "written.yaml"):
        Path(copy).write_text((CASES / f"{name}.yaml").read_text().rstrip())
    subprocess.run(["git", "apply", "-p0"], input=fix("patched.yaml", "--unsafe").out.encode(), check=True)
    fix("written.yaml", "--unsafe", "--write")
    assert Path("patched.yaml").read_text() == Path("written.yaml").read_text()


def test_a_terminal_escape_in_a_file_stays_text(fix, tmp_path):
    ingress = scenes.ingress("prod-web", annotations={"nginx.org/\x1b[2J": "\x1b[2J"})
    path = tmp_path / "\x1b[2J.json"
    path.write_text(
        "".join(
            json.dumps(body) for body in (scenes.TRAEFIK, scenes.deployment(), scenes.service("web"), ingress)
        )
    )
    output = fix(path, "--unsafe").out
    assert "1 fix to apply" in output
    assert "\x1b" not in output


def test_the_patch_between_any_two_texts_applies(tmp_path):
    rng, words = random.Random(1), ["apiVersion: v1\n", "---\n", "a: 1\n", "b: 2\r\n", "\tc\n"]
    wanted, patch = {}, []
    for number in range(200):
        old = rng.choices(words, k=rng.randrange(1, 40))
        new = [rng.choice([line] * 9 + ["", line + rng.choice(words)]) for line in old]
        (tmp_path / str(number)).write_bytes("".join(old).encode())
        wanted[str(number)] = "".join(new) + "end"
        patch += patches.of_text(str(number), "".join(old), wanted[str(number)])
    subprocess.run(["git", "apply", "-p0"], input="\n".join([*patch, ""]).encode(), cwd=tmp_path, check=True)
    assert {name: (tmp_path / name).read_bytes().decode() for name in wanted} == wanted

import codecs
import json
import shutil
from pathlib import Path

import pytest
import yaml

from tests.unit.cli.fix.sites import CASES, saved
from tests.unit.repair import scenes


@pytest.mark.parametrize(("bom", "encoding"), [(b"", "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")])
def test_only_write_changes_a_file_and_only_unsafe_follows_a_name(fix, tmp_path, bom, encoding):
    text = (CASES / "helm-release-prefix.yaml").read_text()
    text = text.replace(
        "                name: staging-updater", "                name: 'staging-updater'  # café"
    )
    path = tmp_path / "site.yaml"
    path.write_bytes(before := bom + text.replace("\n", "\r\n").encode(encoding))
    assert fix(path, "--unsafe").code == 1
    assert "needs --unsafe" in fix(path, "--write").out
    assert path.read_bytes() == before
    [finding] = json.loads(fix(path, "--unsafe", "--write", "-o", "json").out)["findings"]
    assert (finding["applied"], finding["fix"]["safe"]) == (True, False)
    assert path.read_bytes() == before.replace("'staging-".encode(encoding), "'".encode(encoding))


def test_a_new_service_goes_beside_its_ingress_without_a_namespace_of_its_own(fix, tmp_path):
    path = saved(
        tmp_path, scenes.deployment(), scenes.ingress("shop"), scenes.ingress("shop", name="b", host="b.test")
    )
    before = path.read_text()
    assert fix(path, "--unsafe", "--write").code == 0
    [added] = yaml.safe_load_all(path.read_text().removeprefix(before))
    assert added == scenes.service("shop")


def test_a_shared_anchor_is_reported_and_the_rest_is_fixed(fix, tmp_path):
    shared = scenes.ingress("prod-web", name="shared", host="shared.test")
    shared["x-copy"] = shared["spec"]["rules"][0]["http"]["paths"][0]["backend"]
    path = saved(tmp_path, scenes.deployment(), scenes.service("web"), shared, scenes.ingress("prod-web"))
    result = fix(path, "--unsafe", "--write")
    assert result.code == 1
    assert "a YAML anchor shares" in result.out
    assert [scenes.backends_of(body)[0][0] for body in list(yaml.safe_load_all(path.read_text()))[-2:]] == [
        "prod-web",
        "web",
    ]


def test_standard_input_can_be_shown_but_not_written(cli):
    text = (CASES / "annotation-unquoted-boolean.yaml").read_text()
    assert 'ssl-redirect: "true"' in cli("fix", "-f", "-", stdin=text).out
    refused = cli("fix", "-f", "-", "--write", stdin=text)
    assert (refused.code, refused.err) == (2, "routekeeper: <stdin> is not a file that can be edited\n")


def test_every_copy_of_an_object_is_fixed(fix, tmp_path):
    copies = [
        Path(shutil.copy(CASES / "helm-release-prefix.yaml", tmp_path / f"{name}.yaml")) for name in "ab"
    ]
    assert fix(tmp_path, "--unsafe", "--write").code == 0
    assert [fix(each).code for each in copies] == [0, 0]


@pytest.mark.parametrize("written", ["1.0", "1.10", "012345670123", "1234e56", "1_000", "on", "True", "0x1F"])
def test_an_annotation_is_quoted_as_it_is_written(fix, tmp_path, written):
    ingress = scenes.ingress("web", annotations={"example.com/note": "VALUE"})
    path = saved(tmp_path, scenes.deployment(), scenes.service("web"), ingress)
    path.write_text(path.read_text().replace("VALUE", written))
    assert fix(path, "--write").code == 0
    assert f'example.com/note: "{written}"' in path.read_text()


def test_a_shared_anchor_holds_back_no_other_fix_of_its_object(fix, tmp_path):
    shared = scenes.ingress("prod-web", annotations={"example.com/seconds": 600})
    shared["x-copy"] = shared["spec"]["rules"][0]["http"]["paths"][0]["backend"]
    path = saved(tmp_path, scenes.deployment(), scenes.service("web"), shared)
    assert "a YAML anchor shares" in fix(path, "--unsafe", "--write").out
    written = list(yaml.safe_load_all(path.read_text()))[-1]
    assert written["metadata"]["annotations"] == {"example.com/seconds": "600"}
    assert scenes.backends_of(written)[0][0] == "prod-web"

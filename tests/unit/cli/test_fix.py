import codecs
import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from routekeeper.lab import objects
from tests.unit.repair import scenes

CASES = Path(__file__).parents[2] / "cases"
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


@pytest.fixture
def fix(cli):
    return lambda path, *more: cli("fix", "-f", path, "--complete", *more)


def saved(tmp_path, *bodies):
    path = tmp_path / "site.yaml"
    path.write_text(yaml.dump_all([scenes.TRAEFIK, *bodies]))
    return path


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


@pytest.mark.parametrize("name", ["haproxy-v1beta1-ingress", "traefik-service-annotation-on-ingress"])
def test_the_output_is_a_patch_that_does_what_write_does(fix, name):
    for copy in ("patched.yaml", "written.yaml"):
        Path(copy).write_text((CASES / f"{name}.yaml").read_text().rstrip())
    subprocess.run(["git", "apply", "-p0"], input=fix("patched.yaml", "--unsafe").out.encode(), check=True)
    fix("written.yaml", "--unsafe", "--write")
    assert Path("patched.yaml").read_text() == Path("written.yaml").read_text()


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


@pytest.mark.parametrize(
    "stated", [{"annotations": {"kubernetes.io/ingress.class": "gce"}}, {"ingress_class": "gce"}]
)
def test_the_gke_class_ends_up_in_the_annotation_never_in_the_field(fix, tmp_path, stated):
    path = saved(
        tmp_path,
        scenes.deployment(),
        scenes.service("web"),
        scenes.ingress(**{"ingress_class": None} | stated),
    )
    assert fix(path, "--unsafe", "--write").code == 0
    ingress = list(yaml.safe_load_all(path.read_text()))[-1]
    assert ingress["metadata"]["annotations"] == {"kubernetes.io/ingress.class": "gce"}
    assert "ingressClassName" not in ingress["spec"]


def test_tls_is_not_turned_on_for_a_backend_that_works_without(fix, tmp_path):
    ingress = scenes.add_path(scenes.ingress("web", 443, ingress_class="nginx"), "/plain", "plain")
    nginx = objects.ingress_class("nginx", "k8s.io/ingress-nginx")
    secure = scenes.service("web", ports=[(443, 8443, "https")])
    result = fix(
        saved(tmp_path, nginx, scenes.deployment(), secure, scenes.service("plain"), ingress), "--unsafe"
    )
    assert "also change the protocol to Service plain" in result.out
    assert "No fix to apply" in result.out


def test_a_fix_that_breaks_another_ingress_is_not_offered(fix, tmp_path):
    older = scenes.ingress("web", name="a", ingress_class="gone")
    path = saved(
        tmp_path,
        scenes.deployment(),
        scenes.service("web"),
        scenes.service("b"),
        older,
        scenes.ingress("b", name="b"),
    )
    result = fix(path, "--unsafe")
    assert "RouteConflict" in result.out
    assert "No fix to apply" in result.out


def test_standard_input_can_be_shown_but_not_written(cli):
    text = (CASES / "annotation-unquoted-boolean.yaml").read_text()
    assert 'ssl-redirect: "true"' in cli("fix", "-f", "-", stdin=text).out
    refused = cli("fix", "-f", "-", "--write", stdin=text)
    assert (refused.code, refused.err) == (2, "routekeeper: <stdin> is not a file that can be edited\n")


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


def test_every_copy_of_an_object_is_fixed(fix, tmp_path):
    copies = [
        Path(shutil.copy(CASES / "helm-release-prefix.yaml", tmp_path / f"{name}.yaml")) for name in "ab"
    ]
    assert fix(tmp_path, "--unsafe", "--write").code == 0
    assert [fix(each).code for each in copies] == [0, 0]


def test_on_a_crowded_host_a_backend_is_fixed_unless_a_twin_would_conflict(fix, tmp_path):
    crowd = [scenes.ingress(name=f"i{number}", path=f"/{number}") for number in range(60)]
    broken = [
        scenes.ingress("prod-web", name=name, path=path)
        for name, path in zip("abc", ("/a", "/b", "/b"), strict=True)
    ]
    found = fix(
        saved(tmp_path, scenes.deployment(), scenes.service("web"), *crowd, *broken), "--unsafe", "-o", "json"
    )
    assert [each["object"] for each in found.json["findings"] if "fix" in each] == ["Ingress/default/a"]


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

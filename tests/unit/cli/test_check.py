import codecs
import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from routekeeper.diagnosis.catalogue import CATALOGUE, routes
from routekeeper.manifests.dump import dump, dump_all

SHOP = """\
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: traefik}
spec: {controller: traefik.io/ingress-controller}
---
apiVersion: v1
kind: Service
metadata: {name: shop-web}
spec:
  selector: {app: web}
  ports: [{port: 80}]
---
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec: {containers: [{name: web, image: web, ports: [{containerPort: 80}]}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  ingressClassName: traefik
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: web, port: {number: 80}}
"""
HEALTHY = SHOP.replace("name: shop-web", "name: web")
OBJECTS = list(yaml.safe_load_all(SHOP))
FAULT = [("ServiceNotFound", "Ingress/default/shop")]
TEMPLATE = "{{- if .Values.enabled }}\napiVersion: v1\nkind: ConfigMap\n{{- end }}\n"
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


def errors(result):
    return [(each["code"], each["object"]) for each in result.json["findings"] if each["severity"] == "error"]


def check(cli, text, *flags):
    Path("shop.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return cli("check", "-f", "shop.yaml", *flags)


SAVED_AS = {
    "crlf": SHOP.replace("\n", "\r\n"),
    "bom": codecs.BOM_UTF8 + SHOP.encode(),
    "powershell": SHOP.replace("\n", "\r\n").encode("utf-16"),
    "empty documents": f"---\n---\n{SHOP}---\n# nothing\n---\n",
    "anchors": SHOP.replace("{name: shop}", "{name: shop, labels: &web {name: web}}").replace(
        "{name: web, port:", "{<<: *web, port:"
    ),
    "list": dump({"apiVersion": "v1", "kind": "List", "items": OBJECTS}),
    "json list": json.dumps({"apiVersion": "v1", "kind": "List", "items": OBJECTS}, indent=4),
    "json stream": "\n".join(map(json.dumps, OBJECTS)),
    "helm template": "".join(f"---\n# Source: shop/templates/all.yaml\n{dump(each)}" for each in OBJECTS),
    "namespace written": dump_all(
        {**each, "metadata": {**each["metadata"], "namespace": "default"}} for each in OBJECTS
    ),
    "unrelated kinds": SHOP
    + "---\napiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {name: web}\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them_give_the_same_findings(cli, form):
    def findings(text):
        result = check(cli, text, "--complete", "-o", "json")
        assert (result.code, result.err, errors(result)) == (1, "", FAULT)
        return [{**each, "line": None} for each in result.json["findings"]]

    assert findings(SAVED_AS[form]) == findings(SHOP)


def test_a_v1beta1_ingress_is_reported_and_still_analysed(cli):
    old = SHOP.replace("networking.k8s.io/v1\nkind: Ingress\n", "extensions/v1beta1\nkind: Ingress\n")
    old = old.replace("service: {name: web, port: {number: 80}}", "{serviceName: web, servicePort: 80}")
    found = errors(check(cli, old, "--complete", "-o", "json"))
    assert sorted(found) == [("RemovedAPIVersion", "Ingress/default/shop"), *FAULT]


def test_unreadable_files_give_line_and_cause_and_the_others_are_checked(cli):
    Path("broken.yaml").write_text("a: b\n  c: d\n")
    Path("template.yaml").write_text(TEMPLATE)
    Path("shop.yaml").write_text(SHOP)
    result = cli("check", "-f", ".", "--complete", "-o", "json")
    assert (result.code, errors(result)) == (2, FAULT)
    broken, template = result.err.splitlines()
    assert broken.startswith("routekeeper: broken.yaml:2: broken YAML: mapping values")
    assert template.startswith("routekeeper: template.yaml:1: an unrendered Helm template")
    assert [each["line"] for each in result.json["problems"]] == [2, 1]


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("[{port: 80}]", "[{port: 80}", "shop.yaml:11: broken YAML"),
        ("[{port: 80}]", '[{port: "80"}]', "shop.yaml:11: a Service port must be a number"),
        ("kind: Service", "kind: service", 'shop.yaml:7: there is no kind "service"; write Service'),
        ("v1\nkind: Service", "apps/v1\nkind: Service", "shop.yaml:6: Service is in v1, not apps/v1"),
    ],
)
def test_a_service_that_cannot_be_read_is_not_called_missing(cli, right, wrong, said):
    result = check(cli, HEALTHY.replace(right, wrong), "--complete", "-o", "json")
    assert (result.code, errors(result)) == (2, [])
    assert said in result.err


def test_an_object_defined_twice_gives_a_warning(cli):
    Path("other.yaml").write_text(SHOP.replace("shop.example.com", "old.example.com"))
    result = check(cli, HEALTHY, "-f", "other.yaml")
    assert "other.yaml:18: Ingress/default/shop is also defined, differently, in shop.yaml" in result.err


def test_text_has_place_symptom_and_fix(cli):
    lines = check(cli, SHOP, "--complete").out.splitlines()
    assert lines[:2] == ["Ingress/default/shop", "  error ServiceNotFound  shop.yaml:29"]
    assert lines[3].startswith("    Clients see: 404")
    assert lines[4].startswith("    Fix (unsafe): ")
    assert lines[-1] == "Checked 1 Ingress: 1 error."


def test_colour_is_ours_and_names_stay_text(cli, monkeypatch):
    text = SHOP.replace("{name: shop}", '{name: "[bold]\\e[2J"}')
    assert "\x1b" not in check(cli, text, "--complete").out
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    out = check(cli, text, "--complete").out
    assert "\x1b[31;1merror" in out
    assert "[bold]\\x1b[2J" in out


def test_sarif(cli):
    Path("my shop.yaml").write_text(SHOP)
    [run] = cli("check", "-f", Path("my shop.yaml").absolute(), "--complete", "-o", "sarif").json["runs"]
    [result] = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "ServiceNotFound"
    assert result["level"] == "error"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20shop.yaml"},
        "region": {"startLine": 29},
    }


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


def test_checking_files_imports_nothing_heavy(tmp_path):
    (tmp_path / "shop.yaml").write_text(SHOP)
    command = [sys.executable, "-X", "importtime", "-m", "routekeeper", "check", "-f", tmp_path, "--complete"]
    done = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "yaml" in imported) == (1, True)
    assert not imported & {"pydantic", "kopf", "kubernetes", "aiohttp", "cryptography", "requests", "rich"}


def test_rules_lists_and_explains_every_code(cli):
    assert [line.split()[0] for line in cli("rules").out.splitlines()[1:]] == list(CATALOGUE)
    assert CATALOGUE["ServiceNotFound"].advice in cli("rules", "servicenotfound").out
    assert cli("rules", "Nonsense").code == 2


@pytest.mark.parametrize("entry", routes.ENTRIES, ids=lambda entry: entry.code)
def test_the_catalogue_examples_for_routes(cli, entry):
    head = "apiVersion: routekeeper.io/v1alpha1\nmetadata: {name: a}\n"
    assert errors(check(cli, head + entry.bad, "-o", "json")) == [(entry.code, "ExternalRoute/default/a")]
    assert errors(check(cli, head + entry.good, "-o", "json")) == []


def test_empty_input_does_not_pass_in_silence(cli):
    result = cli("check", "-f", "-")
    assert (result.code, result.err.startswith("routekeeper: warning: <stdin>: is empty")) == (0, True)

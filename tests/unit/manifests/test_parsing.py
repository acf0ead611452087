import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from routekeeper.manifests.dump import dump
from tests.unit.manifests.service import BODY, PORT, SERVICE, bodies, parse


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"---\n---\n# nothing\n--- # here\n{SERVICE}---\nnull\n---", 12),
        (f"%YAML 1.1\n---\n{SERVICE}...\n", 10),
        (f"Pulled: chart:1\nDigest: sha256:0\n---\n# Source: web/templates/service.yaml\n{SERVICE}", 12),
        (f"---\n\ufeff{SERVICE}", 9),
        (json.dumps(BODY, indent="\t"), 11),
        (json.dumps([BODY], indent=2), 12),
        (json.dumps({"apiVersion": "v1", "kind": "List", "items": [BODY]}, indent=2), 15),
        (json.dumps(BODY) + "\n---\n", 1),
        (dump({"apiVersion": "v1", "kind": "List", "items": [BODY]}), 11),
        (dump({"apiVersion": "v1", "kind": "ServiceList", "items": [dict(list(BODY.items())[2:])]}), 9),
        (f"apiVersion: v1\nkind: List\nitems:\n---\n{SERVICE}", 12),
    ],
)
def test_wrappings(text, line):
    found = parse(text)
    assert (bodies(found), found.problems) == ([BODY], [])
    assert found.documents[0].line(PORT) == line


def test_json_stream_keeps_what_precedes_an_error():
    found = parse(f'{json.dumps(BODY)}{json.dumps(BODY)}\n{json.dumps(BODY)}\n{{"kind": }}', "a.json")
    assert [document.line() for document in found.documents] == [1, 1, 2]
    assert str(found.problems[0]) == "a.json:3: broken JSON: Expecting value (column 10)"


def test_a_whole_json_number_is_an_integer():
    [document] = parse(json.dumps(BODY).replace("80", "80.0")).documents
    assert type(document.body["spec"]["ports"][0]["port"]) is int


def test_a_missing_field_has_the_line_of_its_nearest_ancestor():
    assert parse(SERVICE).documents[0].line(("spec", "ports", 0, "targetPort")) == 7


def test_anchors_and_merge_keys_give_independent_copies():
    found = parse(SERVICE + "a: &a\n  k: [1]\n  m: 1\nb:\n  <<: [*a, {m: 3, o: 4}]\n  o: 5\n")
    document = found.documents[0]
    assert (document.body["b"], found.problems) == ({"k": [1], "m": 1, "o": 5}, [])
    assert document.body["b"]["k"] is not document.body["a"]["k"]
    assert (document.line(("b", "m")), document.line(("b", "o"))) == (11, 14)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(word, True) for word in ("true", "yes", "on", "y")],
        *[(word, word) for word in ("2024-01-02", "1:30", "=", "1.2.3", "1e999")],
        ('"true"', "true"),
        ("!!str 1", "1"),
        ("017", 15),
        ("1e3", 1000),
        ("80.0", 80),
        ("~", None),
    ],
)
def test_scalars_are_typed_as_kubectl_types_them(text, value):
    got = parse(f"{SERVICE}v: {text}\n").documents[0].body["v"]
    assert (got, type(got)) == (value, type(value))


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a: b\n  c: d\n", 2, "mapping values are not allowed"),
        ("a:\n\tb: c\n", 2, "a tab is used for indentation"),
        ('a: "open\nb: c\nd: e\n', 1, "quoted scalar"),
        ("a: b\nc: \x1b[31m\n", 2, "control character U+001B"),
        ("a: &a [*a]\n", 1, "alias *a"),
        ("{{- if .Values.on }}\nkind: Ingress\n{{- end }}\n", 1, "unrendered Helm template"),
        ("kind: Ingress\nmetadata:\n  name: {{ .Release.Name }}\n", 3, "unrendered Helm template"),
        (SERVICE.replace("web", '"{{ .Release.Name }}"'), 4, "unrendered Helm template"),
        ("kind: Ingress\nmetadata: {name: a}\n", 1, "no apiVersion"),
        ("a: " + "[" * 100_000 + "\n", 1, "200 levels"),
        (BOMB, 7, "1,000,000 values"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_document_gives_line_and_cause_and_the_others_are_read(text, line, cause):
    found = parse(f"{SERVICE}---\n{text}---\n{SERVICE}")
    [problem] = found.problems
    assert (problem.file, problem.line, problem.skipped) == ("a.yaml", 9 + line, True)
    assert cause in problem.cause
    assert bodies(found) == [BODY, BODY]


@pytest.mark.parametrize("depth", [300, 100_000])
def test_deep_json_is_refused(depth):
    [problem] = parse('{"a":' * depth + "1" + "}" * depth, "a.json").problems
    assert "200 levels" in problem.cause


def test_braces_in_other_kinds_are_not_a_template():
    found = parse('apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: "{{ .Values.b }}"}\n')
    assert (len(found.documents), found.problems) == (1, [])


def test_duplicate_keys():
    found = parse(SERVICE + "      port: 81\n")
    assert found.documents[0].body["spec"]["ports"][0]["port"] == 81
    assert [(problem.line, problem.skipped) for problem in found.problems] == [(9, False)]
    assert "is a --- line missing" in parse(SERVICE + SERVICE).problems[0].cause


@given(st.binary() | st.text('{}[]"*&!<:-?,.%#|> \n\ta1').map(str.encode))
def test_no_input_raises(data):
    for document in parse(data).documents + parse(SERVICE.encode() + data).documents:
        assert document.line(PORT) >= 1

import copy
import json
import random

import pytest
import yaml

from routekeeper.manifests import reading
from routekeeper.manifests.editing import editor

HEAD = "apiVersion: v1\nkind: Thing\n"


def edited(text, change, name="file.yaml", index=0):
    document = reading.read_bytes(text.encode(), name).documents[index]
    body = copy.deepcopy(document.body)
    change(body)
    return editor.rewrite(document.source, {document: body})


def spec_becomes(spec):
    return lambda body: body.update(spec=spec)


@pytest.mark.parametrize(
    ("before", "spec", "after"),
    [
        ("spec:\n  a: old   # why\n", {"a": "new"}, "spec:\n  a: new   # why\n"),
        ("spec:\n  a: 'old'\n", {"a": "it's"}, "spec:\n  a: 'it''s'\n"),
        ('spec:\n  a: "old"\n', {"a": "new"}, 'spec:\n  a: "new"\n'),
        ("spec:\n  a: true\n", {"a": "true"}, 'spec:\n  a: "true"\n'),
        ("spec:\n  a: 300s\n", {"a": "300"}, 'spec:\n  a: "300"\n'),
        ("spec:\n  a: x\n", {"a": "b: #c"}, 'spec:\n  a: "b: #c"\n'),
        ("spec:\n  a:\n  b: 1\n", {"a": "x", "b": 1}, "spec:\n  a: x\n  b: 1\n"),
        ("spec:\n  a: |\n    x\n\n  b: 1\n", {"a": "y", "b": 1}, 'spec:\n  a: "y"\n\n  b: 1\n'),
        ("spec:\n  é: 😀 # ü\n  a: old\n", {"é": "😀", "a": "new"}, "spec:\n  é: 😀 # ü\n  a: new\n"),
        ("spec:\n    a: 1 # one\n# end\n", {"a": 1, "b": 2}, "spec:\n    a: 1 # one\n    b: 2\n# end\n"),
        ("spec:\n  a: 1", {"a": 1, "b": {"c": 2}}, "spec:\n  a: 1\n  b:\n    c: 2"),
        ("spec: # none\n", {"a": 1}, "spec: # none\n  a: 1\n"),
        ("spec: {}\n", {"a": 1}, "spec:\n  a: 1\n"),
        ("spec:\n  a: 1 # keep\n  b: 2\n", {"b": 2, "c": 1}, "spec:\n  c: 1 # keep\n  b: 2\n"),
        ("spec:\n  a: 1\n  b: 2 # keep\n  c: 3\n", {"a": 1, "c": 3}, "spec:\n  a: 1\n  # keep\n  c: 3\n"),
        ("spec:\n- a: 1\n  b: 2\n", [{"b": 2}], "spec:\n- b: 2\n"),
        ("spec:\n- a: 1\n", [{"a": 1}, {"a": 2, "b": 3}], "spec:\n- a: 1\n- a: 2\n  b: 3\n"),
        ("spec: {a: 1, b: 2, c: 3}\n", {"b": 2}, "spec: {b: 2}\n"),
        ("spec: {a: [1]}\n", {"a": [1, 2], "b": {"c": "x"}}, "spec: {a: [1, 2], b: {c: x}}\n"),
        ("spec:\n  a: &n old\n  b: *n\n", {"a": "new", "b": "new"}, "spec:\n  a: &n new\n  b: *n\n"),
        ("x: &n {a: 1}\nspec:\n  <<: *n\n", {"a": 2}, "x: &n {a: 1}\nspec:\n  <<: *n\n  a: 2\n"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_lines_concerned_change(before, spec, after, newline):
    text = edited((HEAD + before).replace("\n", newline), spec_becomes(spec))
    assert text == (HEAD + after).replace("\n", newline)


@pytest.mark.parametrize(
    ("before", "spec"),
    [
        ("spec:\n  a: &n old\n  b: *n\n", {"a": "new", "b": "old"}),
        ("spec:\n  a: &n {x: 1}\n  b: *n\n", {"a": {"x": 1}, "b": {"x": 2}}),
        ("x: &n {a: 1}\nspec:\n  <<: *n\n  b: 1\n", {"b": 1}),
    ],
)
def test_a_node_that_an_anchor_shares_is_refused(before, spec):
    with pytest.raises(editor.Uneditable, match=r"file\.yaml:1: a YAML anchor"):
        edited(HEAD + before, spec_becomes(spec))


def test_other_documents_and_list_items_stay_as_they_are():
    text = (
        f"# top\n---\n{HEAD}spec: {{a:   1}}\n--- # two\nbroken: [\n---\nkind: ThingList\napiVersion: v1\n"
        "items:\n- spec: {a: 1}\n- spec:\n    a: 1\n...\n"
    )
    assert edited(text, spec_becomes({"a": 2}), index=2) == text.replace("    a: 1", "    a: 2")


@pytest.mark.parametrize("indent", [None, 2, 4, "\t"])
def test_json_keeps_its_layout(indent):
    body = {"apiVersion": "v1", "kind": "Thing", "note": "😀", "spec": {"a": "x", "b": [1], "c": 1}}
    spec = {"a": "y", "b": [1, {"d": True}], "e": {"f": 1}, "g": {"h": "i"}}
    text = edited(json.dumps(body, indent=indent), spec_becomes(spec), "file.json")
    assert text == json.dumps(body | {"spec": spec}, indent=indent)


@pytest.mark.parametrize("text", [HEAD.strip(), HEAD + "---\n", '{"apiVersion": "v1", "kind": "Thing"}'])
def test_a_new_object_goes_at_the_end(text):
    source = reading.read_bytes(text.encode(), "file").documents[0].source
    result = editor.rewrite(source, {}, [{"apiVersion": "v1", "kind": "Other"}])
    assert result.startswith(text)
    assert [each.body["kind"] for each in reading.read_bytes(result.encode(), "file").documents] == [
        "Thing",
        "Other",
    ]


def _value(rng, depth=0):
    shape = rng.random()
    if depth < 3 and shape < 0.45:
        return {key: _value(rng, depth + 1) for key in rng.sample("abcde", rng.randrange(4))}
    if depth < 3 and shape < 0.6:
        return [_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return rng.choice([1, 80, True, "on", "x", "a: b", "#", "two\nlines\n", "", "é", "'", None, "- x"])


@pytest.mark.parametrize("style", [False, True, None, "json"])
def test_any_value_can_become_any_other(style):
    rng = random.Random(4)
    for _ in range(300):
        body, spec = {"apiVersion": "v1", "kind": "Thing", "spec": _value(rng), "z": 1}, _value(rng)
        text = json.dumps(body, indent=2) if style == "json" else yaml.dump(body, default_flow_style=style)
        assert yaml.safe_load(edited(text, spec_becomes(spec))) == body | {"spec": spec}

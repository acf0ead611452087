from hypothesis import given
from hypothesis import strategies as st

from routekeeper.cluster import kinds, parse
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects import registry

FIELDS = [
    "metadata",
    "spec",
    "status",
    "name",
    "annotations",
    "labels",
    "ownerReferences",
    "managedFields",
    "rules",
    "http",
    "paths",
    "backend",
    "service",
    "port",
    "ports",
    "number",
    "tls",
    "hosts",
    "host",
    "template",
    "containers",
    "env",
    "endpoints",
    "subsets",
    "addresses",
    "conditions",
    "selector",
]
odd_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=4),
)


@given(st.dictionaries(st.sampled_from(FIELDS), odd_json))
def test_any_shape_is_parsed_filed_and_removed(body):
    snapshot = Snapshot()
    for kind in registry.KINDS.values():
        view = parse.parse(kind, body)
        assert snapshot.put(view) == snapshot.remove(view.key)
        assert snapshot.all(kind) == []


def pod(name, **labels):
    return parse.parse(kinds.POD, {"metadata": {"name": name, "labels": labels}})


def test_a_change_touches_only_the_queries_that_it_affects():
    snapshot = Snapshot([pod("a", app="a", tier="web"), pod("b", app="b", tier="web")])
    with snapshot.tracing() as read:
        found = snapshot.memo(
            ("a",), lambda: snapshot.workloads_selected_by("default", {"tier": "web", "app": "a"})
        )
    assert [each.name for each in found] == ["a"]
    assert not read & snapshot.put(pod("c", app="c", tier="web"))
    assert not snapshot.put(pod("a", app="a", tier="web"))
    assert read & snapshot.put(pod("a2", app="a", tier="web"))
    assert snapshot.memo(("a",), lambda: "computed again") == "computed again"


def test_a_dropped_memo_leaves_nothing_behind():
    snapshot = Snapshot([pod("a")])
    snapshot.memo(("both",), lambda: (snapshot.all(kinds.POD), snapshot.service("default", "never-created")))
    snapshot.put(pod("b"))
    assert not snapshot._memo_readers

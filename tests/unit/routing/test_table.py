import hypothesis.strategies as st
import pytest
from hypothesis import given

from routekeeper.cluster.snapshot import Snapshot
from routekeeper.dialects import registry, tables
from routekeeper.lab import objects
from routekeeper.routing import sources
from routekeeper.routing.lookup import NOTHING_OMITTED, look_up
from routekeeper.routing.paths import PlainPath
from routekeeper.routing.route import Request

DIALECTS = [name for name, dialect in registry.DIALECTS.items() if dialect.reads_ingresses]
HOSTS = st.sampled_from(["a.test", "a.test", "a.test", "*.test", "b.a.test", ""])
PATHS = st.lists(st.sampled_from(["a", "ab", "A", ".b", ""]), max_size=3).map(
    lambda parts: "/" + "/".join(parts)
)
TYPES = st.sampled_from(["Exact", "Prefix", "ImplementationSpecific"])
# Enough to have hosts on both sides of the size at which the index goes by path.
RULES = st.lists(st.tuples(HOSTS, PATHS, TYPES), min_size=10, max_size=30)


def ingress(name, host="a.test", path="/", path_type="Prefix", class_name="c"):
    body = objects.ingress(name, host, name, 80, class_name, path)
    body["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = path_type
    return registry.parse_manifest(body)


def table_of(views, dialect="ingress-nginx"):
    return tables.of_class(Snapshot(views, controllers={None: dialect}), "c")


def numbered(rules):
    return [ingress(f"i{index:02}", *rule) for index, rule in enumerate(rules)]


def names(entries):
    return sorted(entry.view.name for entry in entries)


@given(RULES, PATHS, st.booleans())
def test_questions_by_path_answer_as_a_scan_of_the_host_would(rules, path, exact):
    table, asked = table_of(numbered(rules)), PlainPath.of(path, exact)
    plain = [(entry, table.matcher.plainly(entry)) for entry in table.on_host("a.test")]
    assert names(table.at("a.test", asked)) == names(entry for entry, own in plain if own == asked)
    assert names(table.above("a.test", asked)) == names(entry for entry, own in plain if asked.is_under(own))
    assert names(table.under("a.test", asked)) == names(entry for entry, own in plain if own.is_under(asked))


@given(st.sampled_from(DIALECTS), RULES, st.sampled_from(["a.test", "b.a.test", "c.test"]), PATHS)
def test_a_lookup_finds_the_winner_of_all_the_controllers_routes(dialect, rules, host, path):
    views, request = numbered(rules), Request("http", host, path)
    table = table_of(views, dialect)
    expected = look_up(table.matcher_for, list(map(sources.route_of, views)), request, NOTHING_OMITTED).winner
    assert table.lookup(request).winner == expected
    if expected:
        assert table.lookup_nearby(request).winner == expected


@given(RULES, RULES)
def test_the_index_follows_changes(before, after):
    table = table_of(numbered(before))
    table.on_host("a.test")
    for view in numbered(before)[len(after) :]:
        table.snapshot.remove(view.key)
    for view in numbered(after):
        table.snapshot.put(view)
    fresh = table_of(numbered(after))
    for _, path, _ in before + after:
        asked = PlainPath.of(path, False)
        assert names(table.at("a.test", asked)) == names(fresh.at("a.test", asked))


@pytest.mark.parametrize(("path", "matters"), [("/p1", True), ("/p1/x", True), ("/", True), ("/q", False)])
def test_on_a_crowded_host_a_question_depends_only_on_its_own_neighbours(path, matters):
    table = table_of([ingress(f"i{index}", path=f"/p{index}") for index in range(20)])
    with table.snapshot.tracing() as reads:
        for ask in (table.at, table.above, table.under):
            ask("a.test", PlainPath("/p1", False))
    assert bool(reads & table.snapshot.put(ingress("new", path=path))) is matters


def test_a_table_holds_only_its_own_class_and_keeps_specs_apart():
    rules = [{"service": {"name": "s", "port": 80}}]
    spec = objects.external_route("declared", ingressClassName="c", hosts=["a.test"], rules=rules)
    table = table_of([ingress("ours"), ingress("theirs", class_name="d"), registry.parse_manifest(spec)])
    assert names(table.on_host("a.test")) == ["ours"]
    assert names(table.declared().on_host("a.test")) == ["declared"]


@pytest.mark.parametrize(
    ("dialect", "wildcards"), [("traefik", ["*.a.test"]), ("kong", ["*.a.test", "*.test"])]
)
def test_the_dialect_says_how_far_a_wildcard_reaches(dialect, wildcards):
    assert table_of([], dialect).wildcards_over("b.a.test") == wildcards

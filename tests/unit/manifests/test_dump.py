from hypothesis import given
from hypothesis import strategies as st

from routekeeper.manifests.dump import dump_all
from tests.unit.manifests.service import BODY, bodies, parse

TEXT = st.text() | st.text("01eox._-+:yn~ #\n<", max_size=5)
VALUES = st.recursive(
    TEXT | st.integers(-(2**63), 2**63) | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
)


@given(VALUES)
def test_printed_yaml_reads_back(value):
    body = {**BODY, "kind": "Other", "value": value}
    assert bodies(parse(dump_all([body, body]))) == [body, body]

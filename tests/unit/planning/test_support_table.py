"""docs/support.md says what planning does today."""

from pathlib import Path

from routekeeper.planning import support


def test_the_table_in_the_docs_is_current():
    assert (Path(__file__).parents[3] / "docs" / "support.md").read_text() == support.page(), (
        "run make generate"
    )

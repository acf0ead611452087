"""docs/support.md says what planning does today, and marks as run only what a recording has."""

from pathlib import Path

from conformance import support as marked
from routekeeper.dialects import registry
from routekeeper.planning import support


def test_the_table_in_the_docs_is_current():
    assert (Path(__file__).parents[3] / "docs" / "support.md").read_text() == marked.page(), (
        "run make generate"
    )


def test_a_mark_lapses_for_a_cell_whose_objects_differ():
    kong = support.Column(registry.named("kong"))
    fingerprints = {row: support.cell(kong, *case).fingerprint for row, case in support.cases().items()}
    fingerprints["`service`"] = fingerprints["`pathType: Exact`"]
    lines = support.page({"kong": support.Run(kong, "9.8.7", fingerprints)}).splitlines()
    assert [line.split(" | ")[0] for line in lines if "| yes, not run" in line] == ["| `service`"]
    assert sum("**v9.8.7**" in line for line in lines) == 1

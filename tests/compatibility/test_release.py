"""This version may add to what the release offered, but not remove or change any of it. See README.md."""

import re
from pathlib import Path

import pytest

from tests.compatibility import children, commands
from tests.compatibility.surfaces import SURFACES, lost, recorded

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", SURFACES)
def test_a_surface_keeps_all_that_the_release_had(name):
    assert lost(recorded(name), SURFACES[name](ROOT)) == []


@pytest.mark.parametrize("controller", children.CONTROLLERS)
def test_children_keep_their_kinds_names_and_marks(controller):
    changes = {
        title: lost(then, children.rendered(controller, title))
        for title, then in recorded(f"children/{controller}").items()
    }
    assert changes
    assert {title: each for title, each in changes.items() if each} == {}


def test_the_commands_themselves_take_the_flags_of_the_reference():
    """The parser refuses an unknown flag before it gets to --help, and --help keeps the command from running."""
    lines = {}
    for subject, facts in recorded("flags").items():
        command, _, flag = subject.partition(" ")
        shorts = [fact.removeprefix("short ") for fact in facts if fact.startswith("short ")]
        value = " 1" if "takes a value" in facts else ""
        lines.setdefault(command, []).extend(f"{each}{value}" for each in (flag, *shorts))
    for command, words in lines.items():
        result = commands.run(f"{command} {' '.join(words)} --help")
        assert result.code == 0, result.err
        assert commands.run(f"{command} --no-such-flag --help").code == 2


def test_the_printed_crds_are_the_shipped_ones():
    assert commands.run("crds").out == (ROOT / "crds/routekeeper.yaml").read_text()


def test_the_version_keeps_its_form():
    assert re.fullmatch(r"routekeeper \d+\.\d+\S*\n", commands.run("--version").out)


def test_a_removal_or_a_change_is_noticed_and_an_addition_is_not():
    then = {"a": ["1", "2"], "b": []}
    assert lost(then, {"a": ["1", "2", "3"], "b": ["4"], "c": []}) == []
    assert lost(then, {"a": ["1", "3"]}) == ["b: gone", "a: had '2', has ['1', '3']"]

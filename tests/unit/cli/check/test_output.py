from pathlib import Path

from tests.unit.cli.check.shop import SHOP, check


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

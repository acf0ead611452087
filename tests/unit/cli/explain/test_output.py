from pathlib import Path

import pytest

from tests.unit.cli.explain.scenes import (
    ROOT,
    explain,
    ingress,
)


def test_each_near_miss_says_why(cli):
    rules = [
        ROOT,
        ingress("api", "/api"),
        ingress("upper", "/API/v1"),
        ingress("slash", "/api/v1/", "Exact"),
        ingress("part", "/api/v"),
        ingress("bare", host="*.shop.test"),
        ingress("far", host="elsewhere.example"),
    ]
    result = explain(cli, "shop.test/api/v1", None, *rules)
    assert {each["object"].rpartition("/")[2]: each["why"] for each in result.json["nearMisses"]} == {
        "root": "it matches, but a longer path wins",
        "upper": "paths are case-sensitive",
        "slash": "an Exact path must match the trailing slash too",
        "part": "a prefix matches whole segments, and /api/v1 goes on after /api/v without a slash",
        "bare": "*.shop.test does not cover the bare domain",
    }


def test_the_tree_marks_the_failing_hop(cli):
    lines = explain(
        cli, "shop.test/x", "ingress-nginx", ROOT, missing=["root"], output="text"
    ).out.splitlines()
    assert lines[3] == "      └─ ✓ Ingress default/root: shop.test / (Prefix)  all.yaml:11"
    assert lines[4] == "         └─ ✗ Service default/root, port 80 does not exist  <- fails here"


@pytest.mark.parametrize("url", ["ftp://shop.test", "http://", "/cart", "shop.test:port", "http://[", "a..b"])
def test_a_bad_url_gives_one_line(cli, url):
    result = cli("explain", url, "-f", "-")
    assert (result.code, len(result.err.splitlines())) == (2, 1)


def test_the_manual_shows_what_the_command_prints(cli, monkeypatch, request):
    monkeypatch.chdir(request.config.rootpath)
    typed, _, shown = Path("docs/troubleshooting.md").read_text().split("$ routekeeper ")[1].partition("\n")
    assert cli(*typed.split()).out == shown.partition("```")[0]

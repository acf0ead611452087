import pytest

from routekeeper.routing import patterns


@pytest.mark.parametrize(
    ("pattern", "path", "found"),
    [
        ("(?i)^/((?!api).*)", "/Shop", True),
        ("(?i)^/((?!api).*)", "/API/x", False),
        (r"^/(?<name>a)(?P<other>b)\z", "/ab", True),
        ("/v[0-9]+", "/api/v12/x", True),
        ("^/v[0-9]+", "/api/v12/x", False),
        ("^/a|/b$", "/x/b", True),
        ("x$", "/" + "a" * 8000 + "x", True),
    ],
)
def test_what_proxies_read_is_run(pattern, path, found):
    assert patterns.search(pattern, path) is found


@pytest.mark.parametrize(
    ("pattern", "path", "cause"),
    [
        ("^/(a+)+$", "/" + "a" * 60 + "b", "match limit"),
        ("(.*)*(.*)*x(?=y)", "a" * 2000 + "xz", "match limit"),
        ("a)(b", "ab", "unmatched closing parenthesis"),
        ("a" * 5000, "a", "longer than 4096"),
        ("\udc80", "a", "surrogates"),
    ],
    ids=range(5),
)
def test_what_is_invalid_or_too_costly_is_not_judged(pattern, path, cause):
    with pytest.raises(patterns.UnjudgedError, match=cause):
        patterns.search(pattern, path)


def test_a_pattern_cannot_lift_its_own_limit():
    with pytest.raises(patterns.UnjudgedError):
        patterns.search("(*LIMIT_MATCH=4000000000)^/(a+)+$", "/" + "a" * 60 + "b")

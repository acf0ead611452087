import pytest

from tests.unit.cli.explain.scenes import (
    AWAY,
    HAPROXY,
    NGINX,
    WWW,
    explain,
    ingress,
    keyed,
    redirects,
    service,
)


@pytest.mark.parametrize(
    ("dialect", "url", "rules", "shown", "winner", "code"),
    [
        ("ingress-nginx", "www.shop.test/x", [WWW], "(308) to http://shop.test/x", "web", 0),
        ("ingress-nginx", "www.shop.test", [WWW, ingress("own", host="www.shop.test")], None, "own", 0),
        ("ingress-nginx", "shop.test", [keyed(NGINX, path="/ui", app_root="/ui")], "(302) to /ui", "web", 0),
        ("ingress-nginx", "shop.test", [keyed(NGINX, path="/ui", app_root="/no")], "(302) to /no", None, 1),
        ("ingress-nginx", "shop.test", [keyed(NGINX, app_root="/")], "(302) to /", None, 1),
        ("ingress-nginx", "shop.test/x", [keyed(NGINX, app_root="/ui")], None, "web", 0),
        ("ingress-nginx", "shop.test", [keyed(NGINX, permanent_redirect=AWAY)], f"(301) to {AWAY}", None, 0),
        ("f5-nginx", "shop.test", [keyed("nginx.org/", app_root="/ui")], "(302) to /ui", "web", 0),
        (
            "haproxy-ingress",
            "a.test",
            [keyed(HAPROXY, redirect_from="a.test")],
            "(302) to http://shop.test/",
            "web",
            0,
        ),
        ("haproxy-ingress", "shop.test", [keyed(HAPROXY, redirect_to=AWAY)], f"(302) to {AWAY}", None, 0),
        (
            "haproxytech",
            "shop.test",
            [keyed("haproxy.org/", request_redirect=AWAY)],
            f"(302) to {AWAY}",
            None,
            0,
        ),
    ],
)
def test_redirects_are_shown(cli, dialect, url, rules, shown, winner, code):
    result = explain(cli, url, dialect, *rules)
    assert redirects(result) == ([f"Redirect {shown}"] if shown else [])
    assert (service(result), result.code) == (winner, code)

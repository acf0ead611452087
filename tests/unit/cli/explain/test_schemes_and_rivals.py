import pytest

from tests.unit.cli.explain.scenes import (
    ALB,
    BOTH,
    HAPROXY,
    KONG,
    NGINX,
    ROOT,
    explain,
    ingress,
    keyed,
    redirects,
    rivals,
    service,
)


def test_a_tie_is_not_guessed(cli):
    result = explain(cli, "shop.test", "traefik", ROOT, ingress("twin"))
    assert {service(result), result.json["rivals"][0]["service"]} == {"root", "twin"}


@pytest.mark.parametrize(
    ("dialect", "rule", "served"),
    [
        ("alb", keyed(ALB), ["http"]),
        ("alb", keyed(ALB, certificate_arn="arn:x"), ["https"]),
        ("alb", keyed(ALB, certificate_arn="arn:x", ssl_redirect="443"), ["https"]),
        ("alb", keyed(ALB, listen_ports='[{"HTTPS": 443}]'), ["https"]),
        ("alb", keyed(ALB, listen_ports=BOTH), ["http", "https"]),
        ("kong", keyed(KONG, protocols="https"), ["https"]),
        ("kong", keyed(KONG, protocols="https", https_redirect_status_code="308"), ["http", "https"]),
        ("contour", keyed(""), ["http"]),
        ("contour", keyed("kubernetes.io/ingress.", allow_http="false"), []),
        ("contour", keyed("ingress.kubernetes.io/", force_ssl_redirect="true"), []),
        ("f5-nginx", keyed(""), ["http"]),
        (None, ingress("web", annotations={"kubernetes.io/ingress.class": "gce"}, class_name=None), ["http"]),
    ],
)
def test_a_scheme_that_is_not_served_fails(cli, dialect, rule, served):
    codes = {each: explain(cli, f"{each}://shop.test", dialect, rule).code for each in ("http", "https")}
    assert codes == {each: int(each not in served) for each in codes}


@pytest.mark.parametrize(("more", "winner"), [({}, None), ({"ssl_redirect": "443"}, "web")])
def test_a_group_shares_its_redirect_but_not_its_rules(cli, more, winner):
    group = {"group.name": "g"}
    other = keyed(ALB, "other", host="other.test", listen_ports=BOTH, **group, **more)
    result = explain(cli, "http://shop.test", "alb", keyed(ALB, certificate_arn="arn:x", **group), other)
    assert (service(result), bool(redirects(result))) == (winner, bool(winner))


@pytest.mark.parametrize("dialect", ["ingress-nginx", "traefik-nginx"])
@pytest.mark.parametrize(
    ("settings", "winner", "others"),
    [
        ({"canary_weight": "0"}, "root", []),
        ({"canary_weight": "1"}, "root", ["web"]),
        ({"canary_weight": "100"}, "web", []),
        ({"canary_weight": "100", "canary_weight_total": "1000"}, "root", ["web"]),
        ({"canary_weight": "100", "canary_by_cookie": "c"}, "web", ["root"]),
        ({"canary_by_header": "h"}, "root", ["web"]),
        ({"canary_weight": "100", "path": "/other"}, "root", []),
    ],
)
def test_canaries(cli, dialect, settings, winner, others):
    result = explain(cli, "shop.test", dialect, ROOT, keyed(NGINX, canary="true", **settings))
    assert (service(result), rivals(result)) == (winner, others)


def test_a_canary_without_a_service_takes_nothing(cli):
    canary = keyed(NGINX, canary="true", canary_weight="100")
    result = explain(cli, "shop.test", "ingress-nginx", ROOT, canary, missing=["web"])
    assert (service(result), result.json["state"]) == ("root", "unknown")


@pytest.mark.parametrize(
    ("condition", "path", "winner", "others"),
    [
        ('"http-header", "httpHeaderConfig": {"httpHeaderName": "A", "values": ["b"]}', "/", "web", ["a"]),
        ('"http-request-method", "httpRequestMethodConfig": {"Values": ["POST"]}', "/", "web", ["a"]),
        ('"http-request-method", "httpRequestMethodConfig": {"Values": ["GET"]}', "/", "a", []),
        ('"source-ip", "sourceIpConfig": {"values": ["192.0.2.0/24"]}', "/", "a", ["web"]),
        ('"path-pattern", "pathPatternConfig": {"values": ["/x*"]}', "/else", "a", []),
    ],
)
def test_alb_conditions(cli, condition, path, winner, others):
    first = keyed(ALB, "a", path, **{"group.name": "g", "conditions.a": f'[{{"field": {condition}}}]'})
    result = explain(cli, "shop.test/x", "alb", first, keyed(ALB, **{"group.name": "g"}))
    assert (service(result), rivals(result)) == (winner, others)


@pytest.mark.parametrize(
    ("dialect", "rule"),
    [
        ("kong", keyed(KONG, path="/x", methods="POST")),
        ("kong", keyed(KONG, path="/x", **{"headers.a": "b"})),
        ("haproxy-ingress", keyed(HAPROXY, path="/x", http_header_match="a: b")),
    ],
)
def test_a_rule_that_needs_more_than_a_url_is_a_rival(cli, dialect, rule):
    result = explain(cli, "shop.test/x", dialect, ROOT, rule)
    assert (service(result), rivals(result), result.json["state"]) == ("root", ["web"], "unknown")

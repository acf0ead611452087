"""Kong, Contour, F5 NGINX, GKE and ALB, none of which the lab can run."""

import base64
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from routekeeper.dialects.contract import marks, route_spec
from routekeeper.lab import Authority, objects
from routekeeper.planning import changes, support
from tests.planning import (
    cluster,
    converge,
    message,
    of_kind,
    plan_for,
    plan_in,
    reasons,
    service,
    settings_of,
    view_of,
)
from tests.route_specs import CA, PASSTHROUGH, SERVICE, external, route

API = {"path": "/api", "service": SERVICE}
PARTNER = external("http://api.example.net")
HOST_KINDS = {"contour": "HTTPProxy", "f5-nginx": "VirtualServer"}
PAY = external("https://api.example.net/v2", tls={"caBundle": CA}) | {
    "path": "/pay",
    "stripPrefix": True,
    "timeout": "1.5s",
}
SECRET = objects.manifest("v1", "Secret", "shop-tls")
TLS = {"secretName": "shop-tls"}


def test_the_table_in_the_docs_is_current():
    assert (Path(__file__).parents[3] / "docs" / "support.md").read_text() == support.page(), (
        "run make generate"
    )


def test_kong_keeps_the_upstream_on_the_service_and_one_ca_in_each_secret():
    rule = PAY | external("https://api.example.net/v2", tls={"caBundle": CA + Authority().pem})
    *secrets, backend, ingress = plan_for("kong", route(rule, tls=TLS), SECRET).objects
    assert settings_of(backend, "konghq.com/") == {
        "protocol": "https",
        "host-header": "api.example.net",
        "path": "/v2",
        "read-timeout": "1500",
        "tls-verify": "true",
        "tls-verify-depth": "5",
        "ca-certificates-secrets": ",".join(each["metadata"]["name"] for each in secrets),
    }
    assert settings_of(ingress, "konghq.com/") == {
        "protocols": "https",
        "https-redirect-status-code": "308",
        "preserve-host": "false",
        "strip-path": "true",
    }
    assert [each["metadata"]["labels"]["konghq.com/ca-cert"] for each in secrets] == ["true", "true"]
    assert base64.b64decode(secrets[0]["data"]["cert"]).decode() == CA
    elsewhere = plan_for("kong", route(PAY, name="other")).objects[0]
    assert elsewhere["data"]["id"] == secrets[0]["data"]["id"] != secrets[1]["data"]["id"]


def test_contour_gets_host_sni_and_ca_through_an_httpproxy():
    secret, backend, proxy = plan_for(
        "contour", route(PAY, API, tls=TLS | {"redirect": False}), service(), SECRET
    ).objects
    assert proxy["spec"]["virtualhost"] == {"fqdn": "shop.example.com", "tls": TLS}
    outside = next(each for each in proxy["spec"]["routes"] if "timeoutPolicy" in each)
    validation = {"caSecret": secret["metadata"]["name"], "subjectName": "api.example.net"}
    assert outside["services"] == [
        {"name": backend["metadata"]["name"], "port": 443, "protocol": "tls", "validation": validation}
    ]
    assert outside["requestHeadersPolicy"] == {"set": [{"name": "Host", "value": "api.example.net"}]}
    assert outside["timeoutPolicy"] == {"response": "1500ms"}
    assert all(each["permitInsecure"] for each in proxy["spec"]["routes"])


def test_f5_gets_addresses_a_policy_and_a_virtualserver():
    dns = {"api.example.net": route_spec.Resolution(("192.0.2.1",))}
    secret, policy, endpoints, backend, server = plan_for(
        "f5-nginx", route(PAY, tls=TLS), SECRET, dns=dns
    ).objects
    name = backend["metadata"]["name"]
    assert (secret["type"], backend["spec"]["type"]) == ("nginx.org/ca", "ClusterIP")
    assert endpoints["endpoints"][0]["addresses"] == ["192.0.2.1"]
    assert policy["spec"]["egressMTLS"] == {
        "verifyServer": True,
        "verifyDepth": 5,
        "protocols": "TLSv1.2 TLSv1.3",
        "serverName": True,
        "sslName": "api.example.net",
        "trustedCertSecret": secret["metadata"]["name"],
    }
    assert server["spec"]["tls"] == {"secret": "shop-tls", "redirect": {"enable": True}}
    assert server["spec"]["upstreams"] == [
        {"name": name, "service": name, "port": 443, "tls": {"enable": True}, "read-timeout": "1500ms"}
    ]
    for each in server["spec"]["routes"]:
        assert each["policies"] == [{"name": policy["metadata"]["name"]}]
        assert each["action"]["proxy"]["requestHeaders"] == {
            "set": [{"name": "Host", "value": "api.example.net"}]
        }


def test_passthrough():
    body = route({"service": SERVICE}, tls=PASSTHROUGH)
    (proxy,) = plan_for("contour", body, service()).objects
    assert proxy["spec"]["virtualhost"]["tls"] == {"passthrough": True}
    assert proxy["spec"]["tcpproxy"] == {"services": [SERVICE]}
    (server,) = plan_for("f5-nginx", body, service()).objects
    assert (server["kind"], server["spec"]["listener"]["protocol"]) == ("TransportServer", "TLS_PASSTHROUGH")
    assert server["spec"]["action"] == {"pass": server["spec"]["upstreams"][0]["name"]}


def through_contour(spec, path):
    """Exact first, then the longest prefix, then the most headers. A lone rewriting prefix also gets a twin."""
    entries = []
    for each in spec["routes"]:
        first, *headers = each["conditions"]
        replacement = each.get("pathRewritePolicy", {}).get("replacePrefix", [{}])[0].get("replacement")
        assert not (replacement and "exact" in first)
        entries.append((first.get("exact"), first.get("prefix"), headers, replacement, each))
    stems = [prefix.rstrip("/") for _, prefix, *_ in entries if prefix]
    for entry in list(entries):
        _, prefix, headers, replacement, each = entry
        if replacement and prefix != "/" and stems.count(stem := prefix.rstrip("/")) == 1:
            entries.remove(entry)
            base = replacement.rstrip("/")
            entries += [
                (None, stem, headers, base or "/", each),
                (None, f"{stem}/", headers, f"{base}/", each),
            ]
    for exact, prefix, headers, replacement, each in sorted(
        entries, key=lambda e: (not e[0], -len(e[1] or ""), -len(e[2]))
    ):
        fits = path == exact if exact else path.startswith(prefix)
        if fits and all(re.fullmatch(h["header"].get("regex", ".*"), path) for h in headers):
            seen = replacement + path.removeprefix(prefix) if replacement else path
            return (each["services"][0]["name"], seen) if "services" in each else "error"
    return None


def through_nginx(spec, path):
    paths = [each["path"] for each in spec["routes"]]
    assert len(set(paths)) == len(paths)
    fitting = [each for each in spec["routes"] if each["path"] == f"={path}" or path.startswith(each["path"])]
    chosen = max(fitting, key=lambda each: len(each["path"]), default=None)
    if not chosen or "return" in chosen["action"]:
        return chosen and "error"
    proxy, matched = chosen["action"]["proxy"], chosen["path"].removeprefix("=")
    (name,) = (each["service"] for each in spec["upstreams"] if each["name"] == proxy["upstream"])
    return name, proxy.get("rewritePath", matched) + path.removeprefix(matched)


rules = st.lists(
    st.builds(
        lambda path, kind, backend, strip: backend | {"path": path, "pathType": kind, "stripPrefix": strip},
        st.sampled_from(["/", "/a", "/a/", "/a/b", "/a.b"]),
        st.sampled_from(["Prefix", "Exact"]),
        st.sampled_from([PARTNER, external("http://api.example.net/v2"), {"service": SERVICE}]),
        st.booleans(),
    ),
    min_size=1,
    max_size=5,
    unique_by=lambda rule: (
        rule["path"] if rule["pathType"] == "Exact" else rule["path"].rstrip("/"),
        rule["pathType"],
    ),
)


@pytest.mark.parametrize(("dialect", "through"), [("contour", through_contour), ("f5-nginx", through_nginx)])
@given(rules)
def test_a_model_of_the_proxy_routes_every_path_as_the_spec_says(dialect, through, rules):
    planned = plan_for(dialect, route(*rules), service())
    (entry,) = of_kind(planned, HOST_KINDS[dialect])
    for path in ("/", "/a", "/a/", "/ab", "/a/b", "/a/b/", "/a/bc", "/a/b/c", "/a.b", "/axb"):
        fitting = [rule for rule in planned.route.rules if rule.matches(path)]
        winner = max(fitting, key=lambda rule: (rule.exact, len(rule.prefix)), default=None)
        assert through(entry["spec"], path) == (
            winner and (winner.service.name, winner.upstream_path(path))
        ), path


@pytest.mark.parametrize(("dialect", "through"), [("contour", through_contour), ("f5-nginx", through_nginx)])
def test_a_refused_rule_keeps_its_part_and_a_missing_service_is_fenced(dialect, through):
    snapshot = cluster(dialect, service())
    absent = {"path": "/gone", "service": {"name": "absent", "port": 80}}
    converge(snapshot, route(PARTNER, PAY, API, hosts=["a.test", "b.test"]))
    refused = route(PARTNER, PAY | external("https://192.0.2.7"), absent, hosts=["a.test"])
    planned = converge(snapshot, refused)
    assert reasons(planned) == ["Unsupported", "ServiceNotFound"]
    (entry,) = of_kind(planned, HOST_KINDS[dialect])
    assert through(entry["spec"], "/pay/x")[1] == "/v2/x"
    assert through(entry["spec"], "/gone/x") == "error"
    assert through(entry["spec"], "/api")[0] == planned.route.rules[0].name
    again = changes.changes(plan_in(snapshot, refused), snapshot)
    assert [each for each in again if each.action != "offer"] == []

    without_class = converge(snapshot, refused | {"spec": refused["spec"] | {"ingressClassName": "typo"}})
    (kept,) = of_kind(without_class, HOST_KINDS[dialect])
    assert (through(kept["spec"], "/pay/x")[1], through(kept["spec"], "/gone/x")) == ("/v2/x", "error")


@pytest.mark.parametrize("dialect", HOST_KINDS)
def test_a_host_belongs_to_one_route_or_one_foreign_resource(dialect):
    snapshot = cluster(dialect, service())
    first = converge(snapshot, route(PARTNER, name="zebra"))
    second = converge(snapshot, route(API, name="aardvark"))
    assert (reasons(second), second.objects) == (["RouteConflict"], [])
    assert not reasons(plan_in(snapshot, route(PARTNER, API | {"path": "/more"}, name="zebra")))

    foreign = first.objects[-1] | {"metadata": {"name": "theirs"}}
    assert "theirs" in message(plan_for(dialect, route(API), service(), foreign))


def test_f5_shares_no_host_with_an_ingress():
    blog = objects.ingress("blog", "shop.example.com", "api", 80, "web", "/blog")
    assert reasons(plan_for("f5-nginx", route(API), service(), blog)) == ["RouteConflict"]
    assert reasons(plan_for("contour", route(API), service(), blog)) == []


@pytest.mark.parametrize("dialect", ["gke", "alb"])
def test_cloud_balancers_refuse_external_rules_and_serve_the_rest(dialect):
    planned = plan_for(dialect, route(PARTNER, API), service())
    assert reasons(planned) == ["Unsupported"]
    assert "reverse proxy" in message(planned)
    (ingress,) = planned.objects
    assert [each["path"] for each in ingress["spec"]["rules"][0]["http"]["paths"]] == ["/api"]


def test_gke_gets_one_ingress_with_the_class_as_an_annotation():
    snapshot = cluster("gke", service(), SECRET)
    other = API | {"path": "/", "hosts": ["b.example.com", "shop.example.com"]}
    body = route(API, other, ingressClassName="gce", tls=TLS)
    config, ingress = converge(snapshot, body).objects
    annotations = ingress["metadata"]["annotations"]
    assert (annotations["kubernetes.io/ingress.class"], "ingressClassName" in ingress["spec"]) == (
        "gce",
        False,
    )
    assert annotations["networking.gke.io/v1beta1.FrontendConfig"] == config["metadata"]["name"]
    assert {each["host"]: len(each["http"]["paths"]) for each in ingress["spec"]["rules"]} == {
        "b.example.com": 1,
        "shop.example.com": 2,
    }
    assert ingress["spec"]["tls"] == [{"hosts": ["b.example.com", "shop.example.com"], **TLS}]

    by_google = {
        "ingress.kubernetes.io/backends": "{}",
        "ingress.gcp.kubernetes.io/pre-shared-cert": "mcrt-1",
    }
    snapshot.put(view_of(ingress, annotations=annotations | by_google))
    assert changes.changes(plan_in(snapshot, body), snapshot) == []

    refused = plan_in(snapshot, route(API | {"timeout": "5s"}, other, ingressClassName="gce", tls=TLS))
    parts = marks.parts_of(refused.objects[-1]["metadata"]["annotations"])
    assert (reasons(refused), sorted(part.claim.path for part in parts)) == (["Unsupported"], ["/", "/api"])


def test_alb_groups_a_routes_ingresses_and_orders_them_by_path():
    body = route(API | {"path": "/"}, API | {"stripPrefix": True}, API | {"pathType": "Exact"}, tls={})
    settings = [
        settings_of(each, "alb.ingress.kubernetes.io/") for each in plan_for("alb", body, service()).objects
    ]
    assert len({each["group.name"] for each in settings}) == 1
    assert [each["group.order"] for each in settings] == ["-9", "-8", "0"]
    assert {(each["target-type"], each["ssl-redirect"]) for each in settings} == {("ip", "443")}
    (rewrite,) = json.loads(settings[1]["transforms.api"])[0]["urlRewriteConfig"]["rewrites"]
    replaced = [
        re.sub(rewrite["regex"], rewrite["replace"].replace("$", "\\"), path) for path in ("/api", "/api/x")
    ]
    assert replaced == ["/", "/x"]


def test_kong_refuses_to_verify_against_public_roots_that_it_lacks():
    planned = plan_for("kong", route(external()))
    assert reasons(planned) == ["Unsupported"]
    assert "external.tls.caBundle" in message(planned)
    for tls in ({"caBundle": CA}, {"insecureSkipVerify": True}):
        assert reasons(plan_for("kong", route(external(tls=tls)))) == []


def test_alb_refuses_a_certificate_without_tls():
    annotations = {"alb.ingress.kubernetes.io/certificate-arn": "arn:x"}
    assert reasons(plan_for("alb", route(API, annotations=annotations), service())) == ["Unsupported"]
    assert reasons(plan_for("alb", route(API, annotations=annotations, tls={}), service())) == []

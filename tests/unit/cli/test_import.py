"""`import` on files: what is carried over, and what is said about the rest."""

import pytest
import yaml

from routekeeper.lab import Authority, objects
from routekeeper.lab.authority import encode
from routekeeper.manifests import dump

HOST = "shop.example.com"
PARTNER = "api.partner.com"
CA = Authority().pem
PREFIXES = {
    "ingress-nginx": "nginx.ingress.kubernetes.io/",
    "traefik-nginx": "nginx.ingress.kubernetes.io/",
    "haproxy-ingress": "haproxy-ingress.github.io/",
    "haproxytech": "haproxy.org/",
    "traefik": "traefik.ingress.kubernetes.io/",
    "kong": "konghq.com/",
    "contour": "projectcontour.io/",
    "f5-nginx": "nginx.org/",
    "alb": "alb.ingress.kubernetes.io/",
}
VERIFIED = {
    "backend-protocol": "HTTPS",
    "upstream-vhost": PARTNER,
    "proxy-ssl-secret": "default/ca",
    "proxy-ssl-verify": "on",
    "proxy-ssl-server-name": "on",
    "proxy-ssl-name": PARTNER,
}


def keyed(dialect, names):
    return {name if "/" in name else PREFIXES[dialect] + name: value for name, value in (names or {}).items()}


def ingress(annotations=None, path="/", dialect="ingress-nginx", name="shop", service="partner", **spec):
    body = objects.ingress(name, HOST, service, 443, "edge", path, keyed(dialect, annotations))
    if set(path) & set("(*$["):
        body["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "ImplementationSpecific"
    body["spec"] |= spec
    return body


def service(name="partner", annotations=None, **spec):
    spec = spec or {"type": "ExternalName", "externalName": PARTNER}
    metadata = {"annotations": annotations or {}}
    return objects.manifest("v1", "Service", name, metadata, spec={"ports": [{"port": 443}]} | spec)


def middleware(name, **spec):
    return objects.manifest("traefik.io/v1alpha1", "Middleware", name, spec=spec)


def using(*names):
    return {"router.middlewares": ",".join(f"default-{name}@kubernetescrd" for name in names)}


def secret(**data):
    return objects.manifest(
        "v1", "Secret", "ca", data={k.replace("_", "."): encode(v) for k, v in data.items()}
    )


@pytest.fixture
def run(cli):
    def run(*bodies, dialect="ingress-nginx", flags=()):
        stated = ("--controller", dialect) if dialect else ()
        result = cli("import", "-f", "-", *stated, *flags, stdin=dump.dump_all(bodies))
        return result, list(yaml.safe_load_all(result.out))

    return run


def test_the_behaviour_of_today_is_kept_and_what_to_tighten_is_said(run):
    tls = [{"hosts": [HOST], "secretName": "shop-tls"}]
    settings = {"backend-protocol": "HTTPS", "proxy-read-timeout": "90", "proxy-body-size": "8m"}
    others = {
        "cert-manager.io/cluster-issuer": "acme",
        "affinity": "cookie",
        "meta.helm.sh/release-name": "x",
    }
    result, (route,) = run(ingress(settings | others, tls=tls), service())
    external = {"url": f"https://{PARTNER}", "preserveHost": True, "tls": {"insecureSkipVerify": True}}
    assert route["spec"] == {
        "ingressClassName": "edge",
        "hosts": [HOST],
        "tls": {"secretName": "shop-tls", "redirect": True},
        "annotations": keyed(
            "ingress-nginx", {"cert-manager.io/cluster-issuer": "acme", "proxy-body-size": "8m"}
        ),
        "rules": [{"path": "/", "external": external, "timeout": "90s"}],
    }
    assert result.code == 0
    for said in (
        "remove preserveHost",
        "remove tls.insecureSkipVerify",
        "/affinity is not carried over",
        "no SNI",
    ):
        assert said in result.out
        assert said in result.err
    assert "meta.helm.sh" not in result.out
    assert "routekeeper.io/hand-over-to=shop nginx.ingress.kubernetes.io/canary=false" in result.out


@pytest.mark.parametrize(
    ("dialect", "path", "annotations", "expected"),
    [
        ("ingress-nginx", "/api(/|$)(.*)", {"rewrite-target": "/$2"}, ("/api", "", True)),
        ("ingress-nginx", "/api/?(.*)", {"rewrite-target": "/v2/$1"}, ("/api", "/v2", True)),
        ("ingress-nginx", "/api/(.*)", {"rewrite-target": "/v2/api/$1"}, ("/api", "/v2", None)),
        ("ingress-nginx", "/(api/.*)", {"rewrite-target": "/v2/$1"}, ("/api", "/v2", None)),
        ("ingress-nginx", r"/v1\.0(/.*)?", {"use-regex": "true"}, ("/v1.0", "", None)),
        ("ingress-nginx", "/", {"rewrite-target": "/"}, ("/", "", None)),
        ("traefik-nginx", "/api", {"rewrite-target": "/"}, ("/api", "", True)),
        ("haproxy-ingress", "/api", {"ingress.kubernetes.io/rewrite-target": "/v2"}, ("/api", "/v2", True)),
        ("haproxytech", "/api", {"path-rewrite": r"/api/(.*) /\1"}, ("/api", "", True)),
        ("haproxytech", "/api", {"path-rewrite": r"(.*) /v2\1"}, ("/api", "/v2", None)),
        ("traefik", "/api", using("both"), ("/api", "/v2", True)),
        ("kong", "/api", {"strip-path": "true"}, ("/api", "", True)),
        ("f5-nginx", "/api/", {"rewrites": "serviceName=partner rewrite=/v2/"}, ("/api", "/v2", True)),
    ],
)
def test_rewrites(run, dialect, path, annotations, expected):
    own = [
        middleware("strip", stripPrefix={"prefixes": ["/other", "/api"]}),
        middleware("add", addPrefix={"prefix": "/v2"}),
        middleware("both", chain={"middlewares": [{"name": "strip"}, {"name": "add"}]}),
    ]
    _, (route,) = run(ingress(annotations, path, dialect), service(), *own, dialect=dialect)
    (rule,) = route["spec"]["rules"]
    base_path = rule["external"]["url"].partition(PARTNER)[2].removeprefix(":443")
    assert (rule["path"], base_path, rule.get("stripPrefix")) == expected


@pytest.mark.parametrize(
    ("path", "annotations"),
    [
        ("/(en|de)/shop", {"use-regex": "true"}),
        ("/api(/v1)?", {"use-regex": "true"}),
        ("/(a+)+$", {"rewrite-target": "/$1"}),
        ("/api(/|$)(.*)", {}),
        ("/api/(.*)", {"rewrite-target": "/$1/index.html"}),
        ("/api/(.*)", {"rewrite-target": "https://example.org/$1"}),
        ("/api/(.*)", {"rewrite-target": "/$host/$1"}),
        ("/a b", {}),
        ("/", {"permanent-redirect": "https://example.org"}),
        ("/", {"canary": "true"}),
        ("/", {"backend-protocol": "FCGI"}),
        ("/", {"upstream-vhost": "$service_name.example.org"}),
    ],
)
def test_a_path_that_no_rule_stands_for_is_left_out_loudly(run, path, annotations):
    result, printed = run(ingress(annotations, path), service())
    assert (result.code, printed) == (1, [])
    assert f"{HOST}{path} is left out" in result.err


def test_changes_in_path_matching_are_named(run):
    result, _ = run(ingress(path="/api", dialect="traefik"), service(), dialect="traefik")
    assert "does not take requests such as /api-x" in result.err
    result, _ = run(ingress({"rewrite-target": "/"}, "/api"), service())
    assert (result.code, "rewritten to the one path /," in result.err) == (1, True)


@pytest.mark.parametrize(
    ("dialect", "annotations", "named"),
    [
        ("ingress-nginx", {"auth-url": "https://login.example.com"}, "auth-url"),
        ("ingress-nginx", {"auth-tls-secret": "default/clients"}, "auth-tls-secret"),
        ("ingress-nginx", {"denylist-source-range": "192.0.2.0/24"}, "denylist-source-range"),
        ("ingress-nginx", {"whitelist-source-range": "192.0.2.0/24,\n198.51.100.0/24;"}, "whitelist"),
        ("ingress-nginx", {"server-snippet": "location /admin { deny all; }"}, "server-snippet"),
        ("haproxy-ingress", {"oauth": "oauth2_proxy"}, "oauth"),
        (
            "haproxy-ingress",
            {"config-backend": "default-server sni str(a.b)\nhttp-request deny"},
            "config-backend",
        ),
        ("haproxytech", {"auth-type": "basic-auth"}, "auth-type"),
        ("traefik", using("login"), "Middleware/default/login (basicAuth)"),
        ("traefik", using("loop"), "default-loop@kubernetescrd"),
        ("traefik", {"router.middlewares": "sso@file"}, "sso@file"),
        ("traefik", {"router.TLS.options": "default-mtls@kubernetescrd"}, "router.TLS.options"),
        ("kong", {"plugins": "key-auth"}, "plugins"),
        ("f5-nginx", {"basic-auth-secret": "users"}, "basic-auth-secret"),
        ("alb", {"wafv2-acl-arn": "arn:a"}, "wafv2-acl-arn"),
    ],
)
def test_a_lost_guard_cannot_be_missed(run, dialect, annotations, named):
    own = [
        middleware("login", basicAuth={"secret": "x"}),
        middleware("loop", chain={"middlewares": [{"name": "loop"}]}),
    ]
    result, (_,) = run(ingress(annotations, dialect=dialect), service(), *own, dialect=dialect)
    assert result.code == 1
    assert any("GUARD LOST" in line and named in line for line in result.err.splitlines())
    assert "DO NOT HAND OVER" in result.err.splitlines()[-1]
    assert "DO NOT HAND OVER" in result.out.splitlines()[2]
    assert "kubectl" not in result.out


@pytest.mark.parametrize(
    "annotations",
    [
        {"configuration-snippet": 'more_set_headers "X-Note: a; deny";'},
        {"enable-modsecurity": "false"},
        {"example.com/author": "shop team"},
        {"haproxy.org/auth-type": "basic-auth"},
    ],
)
def test_what_guards_nothing_raises_no_alarm(run, annotations):
    assert run(ingress(annotations), service())[0].code == 0


def test_guards_are_carried_where_the_operator_takes_them(run):
    annotations = {"allowlist-source-range": "192.0.2.0/24", "auth-url": "https://login.example.com/?a=$b"}
    result, (route,) = run(ingress(annotations), service(), flags=("--annotation-allow", "*/auth-url"))
    assert (result.code, route["spec"]["annotations"]) == (0, keyed("ingress-nginx", annotations))

    own = [middleware("login", basicAuth={"secret": "x"}), middleware("add", addPrefix={"prefix": "/v2"})]
    old = ingress(using("login", "add"), dialect="traefik")
    result, (route,) = run(
        old, service(), *own, dialect="traefik", flags=("--annotation-allow", "*.middlewares")
    )
    assert (result.code, route["spec"]["annotations"]) == (0, keyed("traefik", using("login")))
    assert route["spec"]["rules"][0]["external"]["url"] == f"https://{PARTNER}/v2"


def test_a_guard_on_one_path_stays_on_that_path(run):
    admin = ingress({"allowlist-source-range": "192.0.2.0/24"}, "/admin", name="admin")
    result, routes = run(ingress(), admin, service())
    assert {each["spec"]["rules"][0]["path"]: "annotations" in each["spec"] for each in routes} == {
        "/admin": True,
        "/": False,
    }
    assert result.code == 0


def test_a_ca_is_carried_over_without_any_key_or_asked_for(run):
    key = "-----BEGIN PRIVATE KEY-----\nc2VjcmV0\n-----END PRIVATE KEY-----\n"
    result, (route,) = run(ingress(VERIFIED), service(), secret(ca_crt=key + CA.replace("\n", "\r\n")))
    assert route["spec"]["rules"][0]["external"] == {"url": f"https://{PARTNER}", "tls": {"caBundle": CA}}
    assert (result.code, result.err) == (0, "")

    for given, said in (([], "not in these files"), ([secret(other="x")], "no certificate under ca.crt")):
        result, (route,) = run(ingress(VERIFIED), service(), *given)
        assert route["spec"]["rules"][0]["external"] == {"url": f"https://{PARTNER}"}
        assert (result.code, said in result.err) == (1, True)

    result, _ = run(ingress(VERIFIED), service(), secret(ca_crt=CA, tls_crt=CA, tls_key=key))
    assert (result.code, "client certificate" in result.err, "c2VjcmV0" in result.out) == (1, True, False)


def endpoints(*addresses, **fields):
    return objects.manifest(
        "discovery.k8s.io/v1",
        "EndpointSlice",
        "partner-1",
        {"labels": {"kubernetes.io/service-name": "partner"}},
        ports=[{"port": 8080}],
        endpoints=[{"addresses": [address], **fields} for address in addresses],
    )


def test_a_selectorless_service_becomes_a_url_only_for_one_outside_address(run):
    def backend(slice_):
        _, (route,) = run(ingress(), service(type="ClusterIP"), slice_)
        return {name: value for name, value in route["spec"]["rules"][0].items() if name != "path"}

    assert backend(endpoints("2001:db8::7")) == {
        "external": {"url": "http://[2001:db8::7]:8080", "preserveHost": True}
    }
    stays = {"service": {"name": "partner", "port": 443}}
    assert backend(endpoints("192.0.2.1", "192.0.2.2")) == stays
    assert backend(endpoints("10.0.0.1", targetRef={"kind": "Pod", "name": "a"})) == stays


def test_tls_to_a_service_in_the_cluster_is_not_dropped_in_silence(run):
    bodies = ingress({"backend-protocol": "HTTPS"}), service(selector={"app": "a"})
    result, _ = run(*bodies)
    assert (result.code, "backend-protocol is not carried over" in result.err) == (1, True)
    assert run(*bodies, flags=("--annotation-allow", "*/backend-protocol"))[0].code == 0


def test_traefik_pair_for_http_and_https_is_one_rule(run):
    plain = ingress({"router.entrypoints": "web", **using("up")}, dialect="traefik", name="shop-http")
    secure = ingress({"router.entrypoints": "websecure", "router.tls": "true"}, dialect="traefik")
    outside = service(annotations=keyed("traefik", {"service.passhostheader": "false"}))
    up = middleware("up", redirectScheme={"scheme": "https", "permanent": True})
    result, (route,) = run(plain, secure, outside, up, dialect="traefik")
    assert result.code == 0
    assert route["spec"]["tls"] == {"redirect": True}
    assert route["spec"]["annotations"] == keyed("traefik", {"router.entrypoints": "web,websecure"})
    assert route["spec"]["rules"][0]["external"] == {
        "url": f"https://{PARTNER}",
        "hostHeader": f"{PARTNER}:443",
    }


def test_each_certificate_gets_a_route_and_no_other_route_is_overwritten(run):
    old = ingress(tls=[{"hosts": [HOST], "secretName": "a"}, {"hosts": ["*.example.org"], "secretName": "b"}])
    old["spec"]["rules"].append(old["spec"]["rules"][0] | {"host": "b.example.org"})
    other = objects.external_route(
        "shop", hosts=["other.example.com"], rules=[{"external": {"url": "http://a.com"}}]
    )
    result, routes = run(old, service(), other)
    named = {
        each["metadata"]["name"]: (each["spec"]["hosts"], each["spec"]["tls"]["secretName"])
        for each in routes
    }
    assert named == {"shop-2": ([HOST], "a"), "shop-3": (["b.example.org"], "b")}
    assert "hand-over-to=shop-2,shop-3" in result.out


def test_more_paths_than_a_route_holds(run):
    old = ingress()
    paths = old["spec"]["rules"][0]["http"]["paths"]
    paths += [paths[0] | {"path": f"/p{number}"} for number in range(59)]
    result, routes = run(old, service())
    assert (result.code, [len(each["spec"]["rules"]) for each in routes]) == (0, [50, 10])


def test_a_refusal_by_the_operator_is_foretold(run):
    inside = service(type="ExternalName", externalName="db.other.svc.cluster.local")
    result, _ = run(ingress(), inside)
    assert (result.code, "UpstreamDenied" in result.err) == (1, True)
    assert run(ingress(), inside, flags=("--upstream-allow", "*.other.svc.cluster.local"))[0].code == 0


def test_the_controller_is_told_from_annotations_or_asked_for(run):
    result, (route,) = run(ingress({"upstream-vhost": PARTNER}), service(), dialect=None)
    assert (result.code, route["spec"]["rules"][0]["external"]) == (0, {"url": f"http://{PARTNER}:443"})
    result, _ = run(ingress({"ingress.kubernetes.io/secure-backends": "true"}), service(), dialect=None)
    assert (result.code, "--controller" in result.err) == (1, True)


def test_text_from_the_objects_stays_text(run):
    odd = "x\nkind: Secret\x1b[2J\x85\ufffe"
    result, (route,) = run(ingress({f"example.com/{odd}": "1"}, name="a; rm b"), service())
    assert (route["kind"], route["metadata"]["name"]) == ("ExternalRoute", "a--rm-b")
    assert "\x1b" not in result.out + result.err
    assert "'ingress/a; rm b'" in result.out


def test_choosing_and_bad_input(run, cli):
    bodies = ingress(), ingress(path="/b", name="other"), service()
    result, _ = run(*bodies, flags=("ingress/other", "-o", "json"))
    assert [rule["path"] for each in result.json["items"] for rule in each["spec"]["rules"]] == ["/b"]
    for result, said in (
        (run(*bodies, flags=("absent",))[0], "there are: other, shop"),
        (run(service())[0], "no Ingress to import"),
        (
            cli("import", "-f", "-", stdin=dump.dump(bodies[0]) + "---\nkind: [Service"),
            "nothing was imported",
        ),
    ):
        assert (result.code, result.out, said in result.err) == (2, "", True)


def test_leaving_a_load_balancer_group(run):
    member = ingress({"group.name": "web"}, dialect="alb")
    pods = service(selector={"app": "a"})
    result, _ = run(member, pods, dialect="alb")
    assert (result.code, "Point DNS at the route's address" in result.out) == (0, True)
    firewall = ingress({"group.name": "web", "wafv2-acl-arn": "arn:a"}, "/b", "alb", "other")
    result, _ = run(member, firewall, pods, dialect="alb", flags=("shop",))
    assert "GUARD LOST: Ingress/default/shop: alb.ingress.kubernetes.io/group.name" in result.err


def test_kong_goes_on_sending_the_clients_name(run):
    outside = service(annotations=keyed("kong", {"protocol": "https"}))
    result, (route,) = run(ingress(dialect="kong"), outside, dialect="kong")
    tls = {"serverName": HOST, "insecureSkipVerify": True}
    expected = {"url": f"https://{PARTNER}", "hostHeader": HOST, "tls": tls}
    assert (result.code, route["spec"]["rules"][0]["external"]) == (0, expected)


def test_a_certificate_alone_means_https_only_on_alb(run):
    pods = service(selector={"app": "a"}, type="NodePort")
    by_default, stated = (
        run(ingress({"certificate-arn": "arn:x"} | more, dialect="alb"), pods, dialect="alb")[0]
        for more in ({}, {"listen-ports": '[{"HTTPS": 443}]'})
    )
    assert by_default.out == stated.out
    assert "HTTP" in by_default.err


@pytest.mark.parametrize(
    ("kind", "stated", "noted"),
    [
        ("ClusterIP", {}, True),
        (None, {}, True),
        ("NodePort", {}, False),
        ("ClusterIP", {"target-type": "ip"}, False),
    ],
)
def test_a_change_of_target_type_is_noted(run, kind, stated, noted):
    services = [service(selector={"app": "a"}, type=kind)] if kind else []
    result, _ = run(ingress(stated, dialect="alb"), *services, dialect="alb")
    assert ("target-type is instance today" in result.err) == noted

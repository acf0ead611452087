"""Annotations, upstream TLS, paths, conflicts and certificates."""

import copy

import pytest

from routekeeper.dialects import detect
from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.clusters import (
    HAPROXY,
    NGINX,
    TRAEFIK,
    external,
    ingress,
    served_by,
    service,
    verdict,
)

TECH = "haproxy.org/"
SECURE = service(type="NodePort", ports=[{"name": "https", "port": 443, "targetPort": 8443}])


def cured(bodies, finding):
    bodies = copy.deepcopy(bodies)
    for target, key, value in finding.settings:
        (body,) = (
            each for each in bodies if (each["kind"], each["metadata"]["name"]) == (target.kind, target.name)
        )
        annotations = body["metadata"]["annotations"]
        annotations.pop(key) if value is None else annotations.update({key: value})
    return bodies


@pytest.mark.parametrize("class_name", sorted({*c.CLASSES, "gce"} - {"edge", "traefik"}))
@pytest.mark.parametrize("written", [{}, {TRAEFIK + "service.serversscheme": "https"}])
def test_plain_http_to_a_tls_port_is_an_error_with_a_cure(class_name, written):
    cluster = served_by(class_name, SECURE, ingress(written, port=443))
    assert verdict(cluster) == ("ForeignAnnotation" if written else "BackendProtocolMismatch")
    assert verdict(cured(cluster, c.findings(cluster)[0])) == ""


@pytest.mark.parametrize(
    "class_name", ["nginx", "traefik-nginx", "traefik", "haproxy", "haproxytech", "kong"]
)
def test_the_cure_for_host_sets_it(class_name):
    cluster = served_by(class_name, external())
    (finding,) = (each for each in c.findings(cluster) if each.code == "UpstreamHostNotSet")
    assert "UpstreamHostNotSet" not in verdict(cured(cluster, finding))


@pytest.mark.parametrize(
    ("class_name", "key", "value", "code", "meant"),
    [
        (
            "nginx",
            NGINX + "proxy-read-timout",
            "5",
            "UnknownAnnotation?",
            {NGINX + "proxy-read-timeout": "5"},
        ),
        (
            "nginx",
            NGINX + "proxy-read-timeout",
            "5m",
            "AnnotationValueInvalid?",
            {NGINX + "proxy-read-timeout": "300"},
        ),
        (
            "nginx",
            NGINX + "proxy-body-size",
            "50MB",
            "AnnotationValueInvalid?",
            {NGINX + "proxy-body-size": "50m"},
        ),
        (
            "nginx",
            "ingress.kubernetes.io/enable-cors",
            "true",
            "ForeignAnnotation?",
            {NGINX + "enable-cors": "true"},
        ),
        (
            "haproxy",
            HAPROXY + "timeout-server",
            "30",
            "AnnotationValueInvalid?",
            {HAPROXY + "timeout-server": "30s"},
        ),
        (
            "haproxy",
            NGINX + "proxy-read-timeout",
            "90",
            "ForeignAnnotation?",
            {HAPROXY + "timeout-server": "90s"},
        ),
        (
            "haproxytech",
            TECH + "timeout-server",
            "30",
            "AnnotationValueInvalid?",
            {TECH + "timeout-server": "30s"},
        ),
        (
            "haproxytech",
            NGINX + "proxy-read-timeout",
            "3600",
            "ForeignAnnotation?",
            {TECH + "timeout-server": "3600s"},
        ),
        (
            "f5",
            NGINX + "proxy-body-size",
            "5m",
            "ForeignAnnotation?",
            {"nginx.org/client-max-body-size": "5m"},
        ),
        (
            "traefik",
            TRAEFIK + "router.entrypoint",
            "web",
            "UnknownAnnotation",
            {TRAEFIK + "router.entrypoints": "web"},
        ),
        ("kong", "konghq.com/read-timeout", "5000", "AnnotationMisplaced?", {}),
        ("contour", "projectcontour.io/max-requests", "5", "AnnotationMisplaced?", {}),
        (
            "gce",
            "cloud.google.com/backend-config",
            "{}",
            "AnnotationMisplaced?",
            {"kubernetes.io/ingress.class": "gce"},
        ),
    ],
)
def test_a_wrong_annotation_comes_with_the_right_one(class_name, key, value, code, meant):
    cluster = served_by(class_name, ingress({key: value}))
    assert verdict(cluster) == code
    mended = cured(cluster, c.findings(cluster)[0])
    assert verdict(mended) == ""
    assert next(each for each in mended if each["kind"] == "Ingress")["metadata"]["annotations"] == meant


def keys(prefix, **settings):
    return {prefix + name.replace("_", "-"): value for name, value in settings.items()}


def outside(prefix, **settings):
    return [external(port=443), ingress(keys(prefix, **settings), port=443), c.secret("ca", "ca.crt")]


def nginx_tls(**settings):
    return outside(NGINX, backend_protocol="HTTPS", upstream_vhost="a.example.net", **settings)


def haproxy_tls(**settings):
    return outside(HAPROXY, backend_protocol="h1-ssl", headers="Host: a.example.net", **settings)


def nginx(version, config=None):
    running = c.install(
        f"registry.k8s.io/ingress-nginx/controller:{version}", "--configmap=$(POD_NAMESPACE)/nginx"
    )
    return [
        running,
        *([] if config is None else [c.manifest("ConfigMap", "nginx", namespace="system", data=config)]),
    ]


def younger(annotations=None, **fields):
    return ingress(annotations, **{"name": "younger", "created": "2025-01-01T00:00:00Z"} | fields)


def rivals(annotations=None, older=None, **fields):
    first = ingress(older, created="2024-01-01T00:00:00Z")
    return [
        first,
        younger(annotations, **{"service": "next"} | fields),
        service(name="next", type="NodePort"),
    ]


def tls(*hosts, secret="pair", **fields):
    entry = {"hosts": list(hosts), "secretName": secret}
    return [ingress(tls=[entry], **fields), c.secret("pair", "tls.crt", "tls.key")]


def pattern(path, annotations=None):
    return [ingress(annotations, path=path, path_type="ImplementationSpecific")]


SNI = {"proxy_ssl_secret": "shop/ca", "proxy_ssl_server_name": "on", "proxy_ssl_name": "a.example.net"}
SNIPPET = ingress(keys(NGINX, configuration_snippet="x;"))
ALLOWING = {"allow-snippet-annotations": "true", "annotations-risk-level": "Critical"}
MINION = {"nginx.org/mergeable-ingress-type": "minion"}
CASES = {
    # Quiet look-alikes
    "keys for two controllers": (
        "f5",
        [ingress({NGINX + "proxy-body-size": "5m", "nginx.org/client-max-body-size": "5m"})],
        "",
    ),
    "GKE's status keys": ("haproxy", [ingress({"ingress.kubernetes.io/backends": "{}"})], ""),
    "Contour's shared key": ("contour", [ingress({"ingress.kubernetes.io/force-ssl-redirect": "true"})], ""),
    "administrator's own key": ("haproxytech", [ingress({"backend.example.com/limit": "5"})], ""),
    "Traefik's letter case and indices": (
        "traefik",
        [ingress({TRAEFIK + "router.TLS.domains.12.main": "a"})],
        "",
    ),
    "another provider's Middleware": ("traefik", [ingress({TRAEFIK + "router.middlewares": "a@file"})], ""),
    "Kong's header family": ("kong", [ingress({"konghq.com/headers.x-team": "a"})], ""),
    "unknown controller": ("edge", [ingress({NGINX + "nonsense": "1"})], ""),
    "TLS ends before the Pod": (
        "nginx",
        [service(ports=[{"name": "https", "port": 443, "targetPort": 8080}]), ingress(port=443)],
        "",
    ),
    "TLS on a port named http": ("nginx", [ingress(keys(NGINX, backend_protocol="HTTPS"))], ""),
    "old haproxytech strips prefixes": (
        "haproxytech",
        [ingress(keys(NGINX, ssl_redirect="false")), c.install("haproxytech/kubernetes-ingress:3.1.17")],
        "",
    ),
    # Upstream TLS
    "TLS to port 80": (
        "nginx",
        [external(), ingress(keys(NGINX, backend_protocol="HTTPS"))],
        "BackendProtocolMismatch",
    ),
    "TLS inferred from 443": (
        "traefik",
        [service(ports=[{"port": 443, "targetPort": 8080}]), ingress(port=443)],
        "BackendProtocolMismatch",
    ),
    "a Pod's certificate": ("traefik", [SECURE, ingress(port=443)], "UpstreamCertificateRejected?"),
    "unknown protocol": (
        "nginx",
        [SECURE, ingress(keys(NGINX, backend_protocol="h1-ssl"), port=443)],
        "AnnotationValueInvalid",
    ),
    "another product's key": (
        "haproxytech",
        [SECURE, ingress(keys(TECH, backend_protocol="h1-ssl"), port=443)],
        "UnknownAnnotation",
    ),
    "the Service wins": (
        "haproxy",
        [
            external(keys(HAPROXY, backend_protocol="h1"), port=443),
            ingress(keys(HAPROXY, backend_protocol="h1-ssl"), port=443),
        ],
        "BackendProtocolMismatch",
    ),
    "full nginx set": ("nginx", nginx_tls(**SNI, proxy_ssl_verify="on"), ""),
    "verify true": ("nginx", nginx_tls(**SNI, proxy_ssl_verify="true"), "AnnotationValueInvalid?"),
    "verify without a Secret": (
        "nginx",
        nginx_tls(proxy_ssl_verify="on"),
        "UpstreamNotVerified? UpstreamSNINotSet?",
    ),
    "Secret without namespace": (
        "nginx",
        nginx_tls(**SNI | {"proxy_ssl_secret": "ca"}),
        "AnnotationValueInvalid",
    ),
    "Secret elsewhere": (
        "nginx",
        nginx_tls(**SNI | {"proxy_ssl_secret": "b/ca"}),
        "AnnotationReferenceNotFound",
    ),
    "Secret gone": (
        "nginx",
        nginx_tls(**SNI | {"proxy_ssl_secret": "shop/x"}),
        "AnnotationReferenceNotFound",
    ),
    "the switch is a name": ("traefik-nginx", nginx_tls(proxy_ssl_server_name="on"), "UpstreamSNINotSet?"),
    "full HAProxy set": (
        "haproxy",
        haproxy_tls(secure_sni="a.example.net", secure_verify_ca_secret="ca", health_check_port="443"),
        "",
    ),
    "checks without SNI": ("haproxy", haproxy_tls(secure_sni="a.example.net"), "HealthCheckWithoutSNI?"),
    "long last label": (
        "haproxy",
        haproxy_tls(secure_sni="a.corp.internal"),
        "AnnotationValueInvalid? UpstreamSNINotSet?",
    ),
    "SNI by snippet": (
        "haproxy",
        haproxy_tls(config_backend="default-server sni str(a.internal) check-sni a.internal"),
        "",
    ),
    "CA gone": (
        "haproxy",
        haproxy_tls(secure_verify_ca_secret="x"),
        "AnnotationReferenceNotFound? UpstreamSNINotSet?",
    ),
    "CA under the wrong key": (
        "haproxytech",
        outside(TECH, server_ca="shop/ca", set_host="a"),
        "AnnotationReferenceNotFound? UpstreamSNINotSet?",
    ),
    "appProtocol wins": (
        "contour",
        [
            service(
                {"projectcontour.io/upstream-protocol.tls": "80"}, ports=[{"port": 80, "appProtocol": "http"}]
            )
        ],
        "AnnotationIneffective?",
    ),
    # Placement, flags and references
    "host-wide key on a Service": (
        "haproxy",
        [service(keys(HAPROXY, app_root="/a"))],
        "AnnotationMisplaced?",
    ),
    "any key on a Service": ("nginx", [service(keys(NGINX, proxy_body_size="5m"))], "AnnotationMisplaced?"),
    "unknown key on a Service": (
        "traefik",
        [service({TRAEFIK + "service.nonsense": "1"})],
        "UnknownAnnotation",
    ),
    "unknown key, no section": (
        "traefik",
        [ingress({TRAEFIK + "rewrite-target": "/"})],
        "UnknownAnnotation?",
    ),
    "ConfigMap only": ("haproxytech", [ingress(keys(TECH, timeout_connect="5s"))], "UnknownAnnotation?"),
    "not implemented": ("traefik-nginx", [ingress(keys(NGINX, mirror_target="x"))], "AnnotationIneffective?"),
    "snippet, settings unseen": ("nginx", [SNIPPET], "IngressRejected?"),
    "snippet, off": ("nginx", [SNIPPET, *nginx("v1.12.1", {})], "IngressRejected"),
    "snippet, on": ("nginx", [SNIPPET, *nginx("v1.12.1", ALLOWING)], ""),
    "passthrough without its flag": (
        "nginx",
        [ingress(keys(NGINX, ssl_passthrough="true")), *nginx("v1.12.1")],
        "AnnotationIneffective",
    ),
    "passthrough without a host": (
        "haproxytech",
        [ingress(keys(TECH, ssl_passthrough="true"), host="")],
        "AnnotationIneffective",
    ),
    "no CRD provider": (
        "traefik",
        [
            ingress({TRAEFIK + "router.middlewares": "shop-a@kubernetescrd"}),
            c.manifest("Middleware", "a"),
            c.install("traefik:v3.7.1", "--providers.kubernetesingress"),
        ],
        "AnnotationReferenceNotFound",
    ),
    "stale Service name": ("f5", [ingress({"nginx.org/ssl-services": "old"})], "AnnotationReferenceNotFound"),
    "no host": ("f5", [ingress(host="")], "IngressRejected"),
    "minion alone": ("f5", [ingress(MINION)], "IngressRejected"),
    "canary alone": ("nginx", [ingress(keys(NGINX, canary="true"))], "AnnotationIneffective"),
    # Paths
    "regex without its switch": ("nginx", pattern("/a/.*"), "PathNeverMatches"),
    "regex by a neighbour": ("nginx", [*pattern("/a/.*"), younger(keys(NGINX, use_regex="true"))], ""),
    "regex as Prefix, v1.11": (
        "nginx",
        [ingress(keys(NGINX, use_regex="true"), path="/a/.*"), *nginx("v1.11.5")],
        "",
    ),
    "a dot, v1.12.0": ("nginx", [ingress(path="/a.txt"), *nginx("v1.12.0")], "PathNeverMatches"),
    "a dot": ("nginx", [ingress(path="/a.txt")], ""),
    "missing group": ("nginx", pattern("/a(.*)", keys(NGINX, rewrite_target="/$2")), "RewriteDropsPath?"),
    "root to root": ("nginx", [ingress(keys(NGINX, rewrite_target="/"))], ""),
    "nginx idiom": (
        "haproxy",
        pattern("/a(/|$)(.*)", keys(HAPROXY, rewrite_target="/$2")),
        "AnnotationValueInvalid PathNeverMatches",
    ),
    "HAProxy regex": ("haproxy", pattern("/a/.*", keys(HAPROXY, path_type="regex")), ""),
    "no regex at all": ("haproxytech", pattern("/a/.*"), "PathNeverMatches"),
    "Kong regex": ("kong", pattern("/~/a/.*"), ""),
    "Kong regex unmarked": ("kong", pattern("/a/.*"), "PathNeverMatches"),
    "GKE wildcard": ("gce", pattern("/*"), ""),
    "GKE wildcard as Prefix": ("gce", [ingress(path="/*")], "PathNeverMatches"),
    "odd but literal": ("traefik", [ingress(path="/odata/$metadata(1)")], ""),
    # Conflicts
    "same route": ("traefik", rivals(), "RouteConflict"),
    "same route and backend": ("nginx", rivals(service="web"), "RouteConflict?"),
    "Exact beside Prefix": ("nginx", rivals(path_type="Exact"), ""),
    "another class": ("nginx", [*rivals(ingressClassName="kong"), c.ingress_class("kong")], ""),
    "wildcard beside a host": ("nginx", rivals(host="*.example.com"), ""),
    "another entry point": ("traefik", rivals({TRAEFIK + "router.entrypoints": "websecure"}), ""),
    "another method": ("kong", rivals({"konghq.com/methods": "POST"}), ""),
    "own load balancers": ("gce", rivals(), ""),
    "one ALB group": ("alb", rivals(*[{"alb.ingress.kubernetes.io/group.name": "a"}] * 2), "RouteConflict"),
    "shared backend": (
        "haproxy",
        rivals(older=keys(HAPROXY, headers="Host: a"), service="web", path="/b"),
        "AnnotationConflict?",
    ),
    "own backend": (
        "haproxytech",
        rivals(
            keys(TECH, standalone_backend="true"), keys(TECH, timeout_server="5s"), service="web", path="/b"
        ),
        "",
    ),
    "CA leaks across the host": (
        "nginx",
        [
            *rivals(
                keys(NGINX, backend_protocol="HTTPS"), keys(NGINX, proxy_ssl_secret="shop/ca"), path="/b"
            ),
            c.secret("ca", "ca.crt"),
        ],
        "AnnotationConflict?",
    ),
    # Certificates
    "wildcard certificate": ("nginx", tls("*.example.com"), ""),
    "wildcard rule": ("nginx", tls("a.example.com", host="*.example.com"), ""),
    "spare host": ("nginx", tls("shop.example.com", "www.example.com"), ""),
    "other host": ("nginx", tls("www.example.com"), "TLSHostMismatch"),
    "hostless rule, one store": ("traefik", tls("www.example.com", host=""), ""),
    "ALB has its own certificates": ("alb", tls("www.example.com", secret="gone"), ""),
    "a Certificate makes it": (
        "nginx",
        [*tls("shop.example.com", secret="new"), c.manifest("Certificate", spec={"secretName": "new"})],
        "",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_verdict(name):
    class_name, changes, expected = CASES[name]
    assert verdict(served_by(class_name, *changes)) == expected


def test_the_younger_ingress_is_the_one_in_conflict():
    found = [
        each for each in c.findings(served_by("nginx", *rivals(name="a-first"))) if each.severity == "error"
    ]
    assert [(each.object.name, each.facts.holder.name) for each in found] == [("a-first", "web")]


@pytest.mark.parametrize(
    ("class_name", "before", "after"),
    [
        ("f5", {"nginx.org/ssl-services": "web-a,web"}, {"nginx.org/ssl-services": "web-a,new"}),
        (
            "f5",
            {"nginx.org/rewrites": "serviceName=web rewrite=/web"},
            {"nginx.org/rewrites": "serviceName=new rewrite=/web"},
        ),
        (
            "alb",
            {"alb.ingress.kubernetes.io/transforms.web": "[]"},
            {
                "alb.ingress.kubernetes.io/transforms.web": None,
                "alb.ingress.kubernetes.io/transforms.new": "[]",
            },
        ),
    ],
)
def test_annotations_that_hold_a_service_name_follow_it(class_name, before, after):
    snapshot = c.snapshot_of(served_by(class_name, ingress(before)))
    (found,) = snapshot.ingresses()
    settings = detect.serving(snapshot, found).reader.follow_rename(found, "web", "new")
    assert {each.key: each.value for each in settings} == after


@pytest.mark.parametrize(
    ("ranges", "expected"),
    [
        ("10.0.0.1/8, 192.0.2.1,\n2001:db8::/32", ""),
        ("10.0.0.0/8 192.168.0.0/16", "AnnotationValueInvalid"),
        ("10.0.0.0/33", "AnnotationValueInvalid"),
    ],
)
def test_a_source_range_must_parse(ranges, expected):
    listed = ingress({"nginx.ingress.kubernetes.io/whitelist-source-range": ranges})
    assert verdict(served_by("nginx", listed)) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/api(/|$", "PathNeverMatches"),
        ("/v[0-9", "PathNeverMatches"),
        (r"/a\(", ""),
        ("/(?<id>[[:digit:]]+)", ""),
    ],
)
def test_a_pattern_must_close_its_brackets(path, expected):
    annotations = {"nginx.ingress.kubernetes.io/use-regex": "true"}
    assert (
        verdict(served_by("nginx", ingress(annotations, path=path, path_type="ImplementationSpecific")))
        == expected
    )

import pytest

from tests.unit.diagnosis import clusters as c
from tests.unit.diagnosis.clusters import NGINX, ingress, manifest, served_by, verdict
from tests.unit.diagnosis.rules import samples

AWS = "service.beta.kubernetes.io/aws-load-balancer-"
FORCED = ingress({NGINX + "force-ssl-redirect": "true"})
BY_TLS = [
    ingress(tls=[{"hosts": ["shop.example.com"], "secretName": "pair"}]),
    c.secret("pair", "tls.crt", "tls.key"),
]
TRUSTING = {"use-forwarded-headers": "true"}


def balancer(secure_target=80, **settings):
    ports = [{"port": 80, "targetPort": 80}, {"port": 443, "targetPort": secure_target}]
    annotations = samples.keys(AWS, **{"ssl_cert": "arn"} | settings)
    return c.service(
        annotations,
        name="edge",
        namespace="system",
        type="LoadBalancer",
        selector={"app": "controller"},
        ports=ports,
    )


@pytest.mark.parametrize(
    ("front", "config", "expected"),
    [
        (balancer(), {}, "RedirectLoop"),
        (balancer(), None, "RedirectLoop"),
        (balancer(), TRUSTING, "RedirectLoop?"),
        (balancer(443), {}, ""),
        (balancer(proxy_protocol="*"), {"use-proxy-protocol": "true"}, ""),
        (balancer(backend_protocol="http"), TRUSTING, ""),
        (balancer(backend_protocol="http"), None, ""),
        (balancer(backend_protocol="http"), {}, "RedirectLoop"),
    ],
)
def test_a_load_balancer_that_ends_tls_must_pass_the_scheme_on(front, config, expected):
    assert verdict(served_by("nginx", FORCED, front, *samples.nginx("v1.12.1", config))) == expected


@pytest.mark.parametrize(
    ("route", "config", "expected"),
    [
        ([], {}, ""),
        ([], {"force-ssl-redirect": "true"}, "RedirectLoop"),
        (BY_TLS, {}, "RedirectLoop"),
        (BY_TLS, {"ssl-redirect": "false"}, ""),
        (BY_TLS, None, "RedirectLoop?"),
    ],
)
def test_only_a_route_that_redirects_loops_behind_it(route, config, expected):
    assert verdict(served_by("nginx", *route, balancer(), *samples.nginx("v1.12.1", config))) == expected


def test_traefik_redirects_on_its_entry_point_or_in_a_middleware():
    def traefik(*flags):
        return c.install(
            "traefik:v3.7.1", "--providers.kubernetesingress", "--providers.kubernetescrd", *flags
        )

    everything = traefik("--entrypoints.web.http.redirections.entrypoint.to=websecure")
    assert verdict(served_by("traefik", balancer(), traefik())) == ""
    assert verdict(served_by("traefik", balancer(), everything)) == "RedirectLoop"
    route = ingress({c.TRAEFIK + "router.middlewares": "shop-secure@kubernetescrd"})
    middleware = manifest("Middleware", "secure", spec={"redirectScheme": {"scheme": "https"}})
    assert verdict(served_by("traefik", balancer(), traefik(), route, middleware)) == "RedirectLoop"


@pytest.mark.parametrize(
    ("key", "value", "path", "loops"),
    [
        ("app-root", "/", "/", True),
        ("app-root", "/home", "/", False),
        ("permanent-redirect", "https://shop.example.com/new", "/", True),
        ("permanent-redirect", "https://shop.example.com$request_uri", "/old", True),
        ("temporal-redirect", "https://shop.example.com/old/page", "/old", True),
        ("permanent-redirect", "https://shop.example.com/new", "/old", False),
        ("permanent-redirect", "https://www.example.com$request_uri", "/", False),
        ("permanent-redirect", "https://shop.example.com:8443/", "/", False),
    ],
)
def test_a_redirect_to_a_url_that_is_redirected_again_loops(key, value, path, loops):
    assert ("RedirectLoop" in verdict(served_by("nginx", ingress({NGINX + key: value}, path=path)))) == loops


def test_a_longer_path_of_another_ingress_ends_the_redirects():
    moved = ingress({NGINX + "permanent-redirect": "https://shop.example.com/new"})
    assert verdict(served_by("nginx", moved, ingress(name="new", path="/new"))) == ""


def test_two_hosts_that_redirect_to_each_other_both_loop():
    there = ingress({NGINX + "permanent-redirect": "https://www.example.com"})
    back = ingress(
        {NGINX + "permanent-redirect": "https://shop.example.com"}, name="www", host="www.example.com"
    )
    found = [each for each in c.findings(served_by("nginx", there, back)) if each.severity == "error"]
    assert [(each.code, each.object.name) for each in found] == [
        ("RedirectLoop", "web"),
        ("RedirectLoop", "www"),
    ]

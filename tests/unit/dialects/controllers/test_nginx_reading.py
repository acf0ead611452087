"""What ingress-nginx refuses, or cannot load."""

import pytest

from tests.unit.diagnosis.clusters import NGINX, ingress, install, served_by, verdict
from tests.unit.diagnosis.rules.surroundings.test_certificate_names import issued

IMAGE = "registry.k8s.io/ingress-nginx/controller:v"
MOVED = {f"{NGINX}permanent-redirect": "https://new.example.com$request_uri"}


def second(path, annotations=None, path_type="Prefix"):
    return ingress(annotations, name="second", path=path, path_type=path_type)


CASES = {
    "one location twice": ([ingress(path="/api/"), second("/api")], "RouteConflict"),
    "with another path type": (
        [ingress(path="/api/"), second("/api", None, "ImplementationSpecific")],
        "RouteConflict",
    ),
    "Exact beside Prefix": ([ingress(path="/api/"), second("/api", None, "Exact")], ""),
    "patterns may repeat": ([ingress(path="/api/"), second("/api", {f"{NGINX}use-regex": "true"})], ""),
    "variable in a redirect": ([ingress(MOVED)], "IngressRejected"),
    "plain redirect": ([ingress({f"{NGINX}permanent-redirect": "https://new.example.com/a?b=c"})], ""),
    "before values were checked": ([ingress(MOVED), install(f"{IMAGE}1.11.8")], ""),
    "checks switched off": (
        [ingress(MOVED), install(f"{IMAGE}1.15.1", "--enable-annotation-validation=false")],
        "",
    ),
    "rate with a unit": ([ingress({f"{NGINX}limit-rps": "10r/s"})], "IngressRejected"),
    "certificate covers an unlisted host": (
        [
            ingress(tls=[{"hosts": ["example.com"], "secretName": "pair"}]),
            issued("example.com", "*.example.com"),
        ],
        "",
    ),
    "certificate does not": (
        [ingress(tls=[{"hosts": ["example.com"], "secretName": "pair"}]), issued("example.com")],
        "TLSHostMismatch",
    ),
}


@pytest.mark.parametrize(("changes", "expected"), CASES.values(), ids=CASES)
def test_verdict(changes, expected):
    assert verdict(served_by("nginx", *changes)) == expected

"""Whatever happened on the way, a route ends as a fresh apply of its last spec would.

ROUTEKEEPER_TEST_SEEDS=100-160 tries other sequences.
"""

import contextlib
import os
import random
import time

from routekeeper.lab import ApiError, condition, eventually
from tests.e2e.convergence import CHILD_KINDS, DIALECTS

FIRST, LAST = map(int, os.environ.get("ROUTEKEEPER_TEST_SEEDS", "1-12").split("-"))
STEPS = 12
HOSTS = ("shop.example.com", "www.example.com", "*.shop.example.com")
STEERING = {
    "haproxy-ingress": "haproxy-ingress.github.io/rewrite-target",
    "haproxytech": "haproxy.org/path-rewrite",
    "ingress-nginx": "nginx.ingress.kubernetes.io/permanent-redirect",
    "traefik": "traefik.ingress.kubernetes.io/router.entrypoints",
    "traefik-nginx": "nginx.ingress.kubernetes.io/permanent-redirect",
}


def random_rule(rng, worlds, path):
    rule = {"path": path, "pathType": rng.choice(["Prefix", "Prefix", "Exact"])}
    if rng.random() < 0.3:
        return rule | {"service": {"name": rng.choice(["api", "api", "missing"]), "port": 80}}
    scheme, host = rng.choice(["http", "https"]), rng.choice([worlds.partner, worlds.address])
    external = {"url": f"{scheme}://{host}{rng.choice(['', ':8443'])}{rng.choice(['', '', '/v2'])}"}
    if scheme == "https":
        trust = rng.choice([{"caBundle": worlds.lab.ca.pem}, {"insecureSkipVerify": True}])
        external["tls"] = {"serverName": worlds.partner, **trust}
    external |= rng.choice([{}, {}, {"preserveHost": True}, {"hostHeader": "other.partner.test"}])
    return rule | {"external": external} | rng.choice([{}, {}, {"timeout": "7s"}, {"stripPrefix": True}])


def random_spec(rng, worlds):
    paths = rng.sample(["/", "/api", "/api/v1", "/static"], rng.randint(1, 3))
    spec = {
        "hosts": rng.sample(HOSTS, rng.randint(1, 2)),
        "rules": [random_rule(rng, worlds, path) for path in paths],
    }
    spec |= rng.choice([{}, {"tls": {"secretName": "shop"}}, {"tls": {"redirect": False}}])
    key = (
        "cert-manager.io/cluster-issuer"
        if "secretName" in spec.get("tls", {})
        else "external-dns.kubernetes.io/ttl"
    )
    return spec | rng.choice([{}, {}, {"annotations": {key: "60"}}])


def tampering(rng, kind, child):
    """A patch, or None to delete. A child that loses its owner is someone else's, so that is not here."""
    annotations = child["metadata"].get("annotations", {})
    patches = [None, {"metadata": {"labels": None}}]
    patches += [
        {"metadata": {"annotations": {key: None}}}
        for key in rng.sample(sorted(annotations), 1 if annotations else 0)
    ]
    if kind == "Ingress":
        steering = STEERING.get(annotations.get("routekeeper.io/dialect"))
        patches += [{"metadata": {"annotations": {steering: "/elsewhere"}}}] if steering else []
        patches += [
            {"spec": {"rules": [{"host": "tampered.example.com"}]}},
            {"spec": {"ingressClassName": "other"}},
        ]
        patches += [{"spec": {"defaultBackend": {"service": {"name": "api", "port": {"number": 80}}}}}]
    elif kind == "Service":
        patches += [{"spec": {"ports": [{"port": 1}]}}, {"spec": {"selector": {"app": "other"}}}]
    elif kind == "EndpointSlice":
        patches += [{"endpoints": []}, {"ports": [{"port": 1}]}]
    else:
        patches += [{"spec": {"added": True}}]
    return rng.choice(patches)


class Sequence:
    def __init__(self, seed, worlds):
        self.rng, self.worlds, self.lab = random.Random(seed), worlds, worlds.lab
        self.namespace = worlds.new(DIALECTS)
        self.spec, self.dialect = random_spec(self.rng, worlds), self.rng.choice(DIALECTS)
        self.reference = None
        self.apply(self.namespace)

    def apply(self, namespace):
        self.worlds.apply(namespace, self.spec, self.dialect)

    def step(self):
        self.rng.choice([self.edit, self.change_class, self.tamper, self.tamper])()

    def edit(self):
        self.spec = random_spec(self.rng, self.worlds)
        self.apply(self.namespace)

    def change_class(self):
        self.dialect = self.rng.choice(DIALECTS)
        self.apply(self.namespace)

    def tamper(self):
        # A generator of its own: what exists at this moment must not change the later specs.
        rng = random.Random(self.rng.random())
        kinds = [kind for kind in CHILD_KINDS if kind != "Secret"]
        children = [
            child for kind in kinds for child in self.lab.list(kind, self.namespace, "routekeeper.io/route")
        ]
        for child in rng.sample(children, min(2, len(children))):
            kind, name = child["kind"], child["metadata"]["name"]
            with contextlib.suppress(ApiError):  # Pruned, or written for another controller, in the meantime.
                if patch := tampering(rng, kind, child):
                    version = {"resourceVersion": child["metadata"]["resourceVersion"]}
                    patch["metadata"] = patch.get("metadata", {}) | version
                    self.lab.patch(kind, name, self.namespace, patch)
                else:
                    self.lab.delete(kind, name, self.namespace)

    def end_on_an_accepted_spec(self):
        """A refused rule keeps what it had, by design, so only an accepted spec has one right end state."""
        while True:
            self.reference = self.worlds.new([self.dialect])
            self.apply(self.reference)
            if condition(eventually(self._judged_reference), "Accepted")["status"] == "True":
                break
            self.spec = random_spec(self.rng, self.worlds)
        self.apply(self.namespace)

    def _judged_reference(self):
        route = self.lab.get("ExternalRoute", "shop", self.reference)
        return route if route["status"]["observedGeneration"] == route["metadata"]["generation"] else None


def test_random_edits_class_changes_and_tampering_end_as_a_fresh_apply(worlds, start_operator):
    operator = start_operator("--no-probe")
    sequences = [Sequence(seed, worlds) for seed in range(FIRST, LAST + 1)]
    for number in range(STEPS):
        for sequence in sequences:
            sequence.step()
        time.sleep(0.3 * (number % 2))  # Some steps meet a settled route, and some a busy one.
    for sequence in sequences:
        sequence.end_on_an_accepted_spec()
    for sequence in sequences:
        sequence.tamper()
    worlds.assert_converges({sequence.namespace: sequence.reference for sequence in sequences}, operator)
    assert "Traceback" not in operator.log()

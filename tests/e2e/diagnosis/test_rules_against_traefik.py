"""Holds the rules' verdict against real traffic: an error if and only if the request fails.

Pairs are drawn only where manifests decide the outcome. Each server speaks what its port and name suggest, and
accepts any Host, because what an upstream makes of Host, SNI or an unusual port takes a probe to find out.
"""

import os
import random
from dataclasses import dataclass, field

import pytest

from routekeeper.cluster import parse
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.diagnosis import engine
from routekeeper.dialects import registry
from routekeeper.lab import eventually, objects
from tests.unit.diagnosis import clusters
from tests.unit.diagnosis.clusters import NGINX, TRAEFIK

SEED = int(os.environ.get("ROUTEKEEPER_SEED", "3"))
PAIRS = 120
READ = ("Ingress", "Service", "EndpointSlice", "Pod", "Secret", "Middleware", "ServersTransport")


@dataclass
class Pair:
    name: str
    class_name: str
    service: dict
    port: dict
    named_port: int | str
    slice: dict | None = None
    path: tuple[str, str] = ("/", "Prefix")
    on_ingress: dict = field(default_factory=dict)
    on_service: dict = field(default_factory=dict)
    service_name: str | None = None
    class_by_annotation: bool = False
    as_default_backend: bool = False

    def manifests(self, host):
        ingress = objects.ingress(
            self.name,
            host,
            self.service_name or self.name,
            self.named_port,
            self.class_name,
            annotations=self.on_ingress,
        )
        rule = ingress["spec"]["rules"][0]
        rule["http"]["paths"][0] |= dict(zip(("path", "pathType"), self.path, strict=True))
        if self.as_default_backend:
            ingress["spec"]["defaultBackend"] = rule.pop("http")["paths"][0]["backend"]
        if self.class_by_annotation:
            ingress["metadata"]["annotations"]["kubernetes.io/ingress.class"] = ingress["spec"].pop(
                "ingressClassName"
            )
        spec = {"ports": [self.port]} | self.service
        yield objects.manifest("v1", "Service", self.name, {"annotations": self.on_service}, spec=spec)
        if self.slice:
            metadata = {"labels": {"kubernetes.io/service-name": self.name}}
            yield objects.manifest("discovery.k8s.io/v1", "EndpointSlice", self.name, metadata, **self.slice)
        yield ingress


class Generator:
    def __init__(self, lab, namespace, class_name):
        self.random, self.namespace, self.class_name = (
            random.Random(f"{SEED} {class_name}"),
            namespace,
            class_name,
        )
        self.plain, self.secure = lab.upstream(tls=False), lab.upstream(strict=False)
        lab.pod("ready", namespace, {"app": "ready"})
        lab.pod("unready", namespace, {"app": "unready"}, ready=False)
        self.add_traefik_objects(lab)
        for name, key in (("ca", "ca.crt"), ("other-key", "tls.ca")):
            lab.apply(objects.manifest("v1", "Secret", name, stringData={key: lab.ca.pem}), namespace)

    def add_traefik_objects(self, lab):
        for kind, name, spec in (
            ("Middleware", "mark.ed", {"headers": {"customRequestHeaders": {"X-Mark": "1"}}}),
            ("ServersTransport", "trusting", {"insecureSkipVerify": True}),
        ):
            lab.apply(objects.manifest("traefik.io/v1alpha1", kind, name, spec=spec), self.namespace)

    def usually(self, *choices):
        """The first choice three times in four."""
        return choices[0] if self.random.random() < 0.75 else self.random.choice(choices[1:])

    def pair(self, name):
        pair = self.random.choice([self.pods, self.pods, self.by_hand, self.outside, self.outside_tls])(name)
        pair.named_port = self.usually(
            pair.named_port, pair.port.get("name", "none"), pair.port["targetPort"]
        )
        if pair.service.get("type") != "ExternalName":
            pair.named_port = self.usually(pair.named_port, pair.named_port, 81, "other")
        pair.service_name = self.usually(None, None, "gone")
        pair.class_by_annotation = self.usually(False, True)
        pair.class_name = self.usually(pair.class_name, pair.class_name, pair.class_name, "nobody")
        pair.as_default_backend = self.class_name == "nginx" and self.usually(False, False, True)
        if not pair.as_default_backend:
            patterns = (("/app/.*", "Prefix"), ("/app/.*", "ImplementationSpecific"), ("/app/*", "Exact"))
            pair.path = self.usually(("/", "Prefix"), ("/app", "Prefix"), ("/app/x", "Exact"), *patterns)
        extras = self.traefik_annotations() if self.class_name == "traefik" else self.nginx_annotations()
        on, key, value = self.usually(self.random.choice(extras), ("on_ingress", "note", "none"))
        getattr(pair, on).setdefault(key, value)
        return pair

    def pods(self, name):
        port = {
            "port": self.usually(80, 8080, 443),
            "targetPort": self.usually(8080, "http", "http", "missing"),
        }
        if port_name := self.random.choice(["http", "web", "https", None]):
            port["name"] = port_name
        service = {"selector": {"app": self.usually("ready", "unready", "nothing")}}
        service |= self.usually({}, {"clusterIP": "None"}, {"publishNotReadyAddresses": True})
        return Pair(name, self.class_name, service, port, port["port"])

    def by_hand(self, name):
        conditions = self.usually({"ready": True}, {}, {"ready": False}, {"serving": False})
        endpoints = [{"addresses": [self.plain.address], "conditions": conditions}]
        part = {
            "addressType": "IPv4",
            "endpoints": endpoints,
            "ports": [{"name": self.usually("http", "web"), "port": 80}],
        }
        port = {"name": "http", "port": 8080, "targetPort": 80}
        return Pair(name, self.class_name, {}, port, 8080, self.usually(part, part, None))

    def outside(self, name):
        service = {"type": "ExternalName", "externalName": self.usually(self.plain.name, self.plain.address)}
        port = {"name": "http", "port": 80, "targetPort": self.usually(80, "http")}
        return Pair(name, self.class_name, service | self.usually({}, {"ports": []}), port, 80)

    def outside_tls(self, name):
        service = {"type": "ExternalName", "externalName": self.secure.name}
        pair = Pair(name, self.class_name, service, {"name": "tls", "port": 443, "targetPort": 443}, 443)
        if self.class_name == "traefik":
            own = f"{self.namespace}-trusting@kubernetescrd"
            pair.on_service[f"{TRAEFIK}service.serverstransport"] = self.usually(
                own, "trusting", "no@kubernetescrd"
            )
            pair.on_service[f"{TRAEFIK}service.serversscheme"] = self.usually("https", "http")
            return pair
        pair.on_ingress[f"{NGINX}backend-protocol"] = self.usually("HTTPS", "https", "HTTP", "h1-ssl")
        secret = f"{self.namespace}/ca"
        settings = self.random.choice(
            [
                {},
                {
                    "secret": self.usually(
                        secret, "ca", "lab/ca", f"{secret}-gone", f"{self.namespace}/other-key"
                    )
                },
                {"secret": secret, "verify": "on", "server-name": "on"},
                {"secret": secret, "verify": "on", "server-name": "on", "name": self.secure.name},
                {"server-name": "on"},
            ]
        )
        pair.on_ingress |= {f"{NGINX}proxy-ssl-{key}": value for key, value in settings.items()}
        return pair

    def traefik_annotations(self):
        marked = f"{self.namespace}-mark-ed@kubernetescrd"
        on_ingress = [
            *(("router.middlewares", each) for each in (marked, marked, "mark-ed@kubernetescrd", "mark.ed")),
            *(("router.entrypoints", each) for each in ("web", "web,nowhere", "nowhere")),
            *(("router.priority", each) for each in ("7", "high")),
            ("router.pathMatcher", "PathRegexp"),
            ("router.middleware", marked),
            ("rewrite-target", "/"),
            ("service.passhostheader", "maybe"),
        ]
        on_service = [
            *(("service.passHostHeader", each) for each in ("false", "true", "no")),
            ("service.middlewares", marked),
            ("service.sticky.cookie", "true"),
            ("service.stickyness", "true"),
            ("router.entrypoints", "nowhere"),
        ]
        return [
            *(("on_ingress", TRAEFIK + key, value) for key, value in on_ingress),
            *(("on_service", TRAEFIK + key, value) for key, value in on_service),
            *[("on_ingress", f"{NGINX}use-regex", "true")] * 8,
        ]

    def nginx_annotations(self):
        on_ingress = [
            *[("use-regex", "true")] * 3,
            ("proxy-read-timeout", "60s"),
            ("upstream-vhost", "other.example.com"),
            ("client-max-body-size", "5m"),
            ("configuration-snippet", "add_header X-Mark 1;"),
            ("canary", "true"),
            ("canary", "false"),
        ]
        return [
            *(("on_ingress", NGINX + key, value) for key, value in on_ingress),
            ("on_ingress", f"{TRAEFIK}router.middlewares", "gone"),
            ("on_service", f"{TRAEFIK}service.passhostheader", "no"),
        ]


def live_snapshot(lab, namespace, planes):
    """The cluster, plus the workloads that these Traefik processes would be in a real one."""
    bodies = [(registry.KINDS[kind], body) for kind in READ for body in lab.list(kind, namespace)]
    bodies += [(registry.KINDS["IngressClass"], body) for body in lab.list("IngressClass", None)]
    installs = [clusters.install("traefik:v3.7.1", *each.command[1:], name=each.provider) for each in planes]
    views = [*(parse.parse(kind, body) for kind, body in bodies), *map(registry.parse_manifest, installs)]
    return Snapshot(views, live=True)


@pytest.mark.parametrize("class_name", ["traefik", "nginx"])
def test_there_is_an_error_if_and_only_if_the_request_fails(lab, namespace, class_name):
    plane = getattr(lab, class_name)
    generator = Generator(lab, namespace, class_name)
    pairs = [generator.pair(f"pair{number}") for number in range(PAIRS)]
    for pair in pairs:
        lab.apply(list(pair.manifests(f"{pair.name}.{namespace}.test")), namespace)
    # Traefik has read everything once it serves what came last.
    lab.backend("last", namespace)
    lab.apply(objects.ingress("last", f"last.{namespace}.test", "last", 80, class_name), namespace)
    plane.expect(f"last.{namespace}.test")

    def agree():
        snapshot, broken, disagreements = live_snapshot(lab, namespace, [plane]), [], []
        for pair in pairs:
            findings = engine.diagnose(snapshot, snapshot.ingress(namespace, pair.name))
            errors = [each.code for each in findings if each.severity == "error"]
            try:
                status = plane.get(f"{pair.name}.{namespace}.test", "/app/x").status
            except OSError as error:
                status = error
            if (status != 200) != bool(errors):
                disagreements.append(
                    f"{status} but {[(each.code, each.severity.value) for each in findings]}: {pair}"
                )
            broken += errors[:1]
        assert not disagreements, f"seed {SEED}:\n" + "\n".join(disagreements)
        return broken

    broken = eventually(agree, timeout=20)
    assert PAIRS / 5 < len(broken) < PAIRS * 4 / 5
    assert len(set(broken)) >= 9

"""What holds for every fix, on generated clusters."""

import copy
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from routekeeper.dialects import registry
from routekeeper.lab import objects
from routekeeper.repair import edits, policy, records
from tests.unit.repair import scenes

CONTROLLERS = [each.controllers[0] for each in registry.DIALECTS.values() if each.controllers]
NAMES = st.sampled_from(["web", "prod-web", "wbe", "front", "shop", "store"])
PORTS = st.sampled_from([80, 443, 8080, "http", "https"])
ANNOTATIONS = [
    ("nginx.ingress.kubernetes.io/backend-protocol", "HTTPS"),
    ("nginx.ingress.kubernetes.io/proxy-read-timeout", "30s"),
    ("nginx.ingress.kubernetes.io/ssl-redirect", True),
    ("nginx.ingress.kubernetes.io/rewrite-taget", "/"),
    ("nginx.org/websocket-services", "web"),
    ("traefik.ingress.kubernetes.io/service.serversscheme", "https"),
    ("konghq.com/protocol", "https"),
    ("kubernetes.io/ingress.class", "gce"),
    ("kubernetes.io/ingress.class", "old"),
]


@st.composite
def services(draw):
    entries = [(80, 8080, "http"), (443, 8443, "https"), (8000, "http", "web"), (81, "nameless", "ui")]
    ports = draw(st.lists(st.sampled_from(entries), max_size=2, unique=True))
    body = scenes.service(draw(NAMES), draw(st.sampled_from(["shop", "shop", "other"])), ports)
    if not ports or draw(st.integers(0, 5)) == 0:
        numbered = [{"name": name, "port": port} for port, _, name in ports]
        body["spec"] = {"type": "ExternalName", "externalName": "api.partner.test", "ports": numbered}
    return body


@st.composite
def ingresses(draw, name):
    annotations = dict(draw(st.lists(st.sampled_from(ANNOTATIONS), max_size=2)))
    ingress_class = draw(st.sampled_from(["main", "main", "main", None]))
    body = scenes.ingress(
        draw(NAMES), draw(PORTS), name, ingress_class=ingress_class, annotations=annotations
    )
    if draw(st.booleans()):
        scenes.add_path(body, draw(st.sampled_from(["/api", "/a(.*)"])), draw(NAMES), draw(PORTS))
    paths = body["spec"]["rules"][0]["http"]["paths"]
    if draw(st.integers(0, 4)) == 0:
        body["spec"]["defaultBackend"] = copy.deepcopy(paths[0]["backend"])
    if draw(st.integers(0, 6)) == 0:
        body["apiVersion"] = "extensions/v1beta1"
        for path, (service, port) in zip(paths, scenes.backends_of(body), strict=True):
            path["backend"] = {"serviceName": service, "servicePort": port}
        if body["spec"].pop("defaultBackend", None):
            body["spec"]["backend"] = dict(paths[0]["backend"])
    return body


@st.composite
def clusters(draw):
    front = draw(ingresses("front"))
    return [
        objects.ingress_class("main", draw(st.sampled_from(CONTROLLERS))),
        scenes.deployment(),
        *draw(st.lists(services(), max_size=3, unique_by=lambda body: body["metadata"]["name"])),
        front,
        *draw(st.lists(ingresses("other"), max_size=1)),
        *draw(st.sampled_from([[], [scenes.report_after_seeing(front, scenes.service("web"))]])),
    ]


def error_codes(found):
    return sorted((each.object, each.code) for each in found if each.severity == "error")


@settings(max_examples=max(150, settings().max_examples))
@given(clusters())
def test_a_fix_clears_its_finding_adds_no_error_and_changes_nothing_the_second_time(bodies):
    before = scenes.findings(bodies)
    assert scenes.findings(bodies[::-1]) == before
    for finding in (each for each in before if each.fix):
        fixed = scenes.applied(bodies, finding.fix)
        after = scenes.findings(fixed)
        assert (finding.object, finding.code, finding.message) not in [
            (f.object, f.code, f.message) for f in after
        ]
        allowed = error_codes(before)
        for error in error_codes(after):
            assert error in allowed
            allowed.remove(error)
        assert scenes.applied(fixed, finding.fix) == fixed
        assert finding.fix.safe != ("Unsafe: " in finding.fix.summary)
        assert_undone_exactly(bodies, finding)


def assert_undone_exactly(bodies, finding):
    by_key = {registry.parse_manifest(body).key: body for body in bodies}
    before = {key: by_key.get(key) for key in (finding.object, *edits.by_target(finding.fix.edits))}
    record = records.pending(finding, policy.fault(finding), before, datetime.now(UTC))
    [record] = records.read([record.to_json()], finding.object)
    for key, own in edits.by_target(finding.fix.edits).items():
        fixed = edits.apply(before[key], own)
        changes = [change for change in record.changes if change.target == key]
        assert all(change.is_made(fixed) for change in changes)
        restored = edits.apply(fixed, [change.inverse().edit(fixed) for change in changes])
        assert (restored and registry.parse_manifest(restored)) == (
            before[key] and registry.parse_manifest(before[key])
        )

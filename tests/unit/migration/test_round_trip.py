"""Importing what `render` printed gives back an equivalent route, with or without routekeeper's marks."""

import itertools

import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

from routekeeper.cli.inputs import from_files
from routekeeper.cluster import kinds, parse
from routekeeper.cluster.snapshot import Coverage, Snapshot
from routekeeper.dialects import registry
from routekeeper.dialects.contract import marks, route_spec, writing
from routekeeper.dialects.contract.importing import Level
from routekeeper.lab import Authority, objects
from routekeeper.manifests import dump, reading
from routekeeper.migration import moves
from routekeeper.planning import offline, plan, spec, status

DIALECTS = (
    "haproxy-ingress",
    "haproxytech",
    "ingress-nginx",
    "traefik",
    "traefik-nginx",
    "kong",
    "gke",
    "alb",
)
CAS = (Authority().pem, Authority().pem + Authority().pem)
HOSTS = ("shop.example.com", "www.example.com", "a.example.org", "*.example.net")
PATHS = ("/", "/api", "/api/", "/api/v1.2", "/apiary", "/A_b-c")
REQUESTS = [
    stem + tail for stem in ("", *PATHS[1:]) for tail in ("", "/", "/x/y", "x") if stem or "/" in tail
]


def some(**fields):
    return st.fixed_dictionaries({}, optional=fields)


def one(*values):
    return st.sampled_from(values)


@st.composite
def externals(draw):
    scheme = draw(one("https", "https", "http"))
    host = draw(one("api.partner.com", "db.corp.internal", "fq.partner.com.", "198.18.0.7", "[2001:db8::7]"))
    block = {
        "url": f"{scheme}://{host}{draw(one('', ':8443', ':80', ':443'))}{draw(one('', '/v2', '/b/api'))}"
    }
    block |= draw(one({}, {}, {}, {"protocol": "HTTP2"}, {"protocol": "GRPC"}))
    block |= draw(one({}, {"preserveHost": True}, {"hostHeader": "other.partner.com:8443"}))
    if scheme == "https":
        trust = draw(one({}, {"insecureSkipVerify": True}, *({"caBundle": ca} for ca in CAS)))
        block["tls"] = trust | draw(some(serverName=one("sni.partner.com", "sni.corp.internal")))
    return {"external": block}


@st.composite
def routes(draw, dialect):
    hosts = st.lists(one(*HOSTS), min_size=1, max_size=2, unique=True)
    service = st.fixed_dictionaries({"name": one("api", "web"), "port": one(80, "http")})
    backends = st.fixed_dictionaries({"service": service})
    if dialect not in ("gke", "alb"):
        backends |= externals() | externals()
    extras = some(hosts=hosts, stripPrefix=st.booleans(), timeout=one("30s", "2m", "1500ms"))
    places = st.tuples(one(*PATHS), one("Prefix", "Prefix", "Exact"))
    distinct = st.lists(places, min_size=1, max_size=4, unique_by=lambda each: (each[0].rstrip("/"), each[1]))
    rules = [
        {"path": path, "pathType": kind} | draw(backends) | draw(extras) for path, kind in draw(distinct)
    ]
    tls = some(secretName=one("shop-tls"), redirect=st.booleans())
    return {"hosts": draw(hosts), "rules": rules} | draw(some(tls=tls, annotations=one(True)))


def passthrough(url):
    return {"hosts": list(HOSTS[:2]), "tls": {"mode": "Passthrough"}, "rules": [{"external": {"url": url}}]}


def view_of(body):
    return parse.parse(kinds.EXTERNAL_ROUTE, body)


def planned(fields, dialect):
    view = view_of(objects.external_route("shop", **fields))
    return offline.plan_route(view, Snapshot([view], coverage=Coverage.PARTIAL, controllers={None: dialect}))


def expressible(fields, dialect):
    """The route, less the rules that this controller refuses."""
    fields = {**fields, "ingressClassName": "edge"}
    if fields.get("annotations"):
        allowed = sorted(writing.writer_for(registry.named(dialect)).allowed_annotations)
        fields["annotations"] = {"cert-manager.io/cluster-issuer": "acme", **dict.fromkeys(allowed[:1], "1")}
    while fields["rules"]:
        result = planned(fields, dialect)
        if not status.problems(result):
            return result
        assert result.rules, status.problems(result)
        refused = {each.rule.index for each in result.rules if each.problems}
        fields["rules"] = [rule for index, rule in enumerate(fields["rules"]) if index not in refused]
    return None


def without_marks(generated):
    for each in generated:
        metadata = each["metadata"]
        if marks.FENCE not in metadata.get("annotations", {}):
            kept = {
                section: {k: v for k, v in metadata.get(section, {}).items() if not k.startswith(kinds.GROUP)}
                for section in ("labels", "annotations")
            }
            yield each | {"metadata": metadata | kept}


def imported(generated, dialect):
    # The public roots are most of the text, and are known by their name.
    text = dump.dump_all(each for each in generated if "public-roots" not in each["metadata"]["name"])
    manifests = reading.read_bytes(text.encode(), "rendered.yaml")
    loaded = from_files.from_manifests(manifests, "default", {None: dialect}, complete=False)
    found = moves.candidates(loaded.snapshot, None)
    return moves.plan_moves(loaded.snapshot, found, loaded.data_of, plan.Settings())


def answers(all_routes, dialect):
    """What happens to each sample request."""
    table = {}
    for host, request in itertools.product(HOSTS, REQUESTS):
        fitting = [
            (len(rule.prefix), rule.exact, route, rule)
            for route in all_routes
            for rule in route.rules
            if host in rule.hosts and rule.plain_path.takes(request)
        ]
        if fitting:
            *_, route, rule = max(fitting, key=lambda each: each[:2])
            # On GKE an annotation brings the certificate, so this much of `tls` leaves no trace.
            tls = None if dialect == "gke" and route.tls == (None, False, False) else route.tls
            table[host, request] = (
                tls,
                described(rule.backend),
                rule.upstream_path(request),
                rule.timeout,
            )
    return table


def described(backend):
    if isinstance(backend, route_spec.ServiceRef):
        return backend
    # Most controllers spell gRPC and HTTP/2 alike.
    is_http1 = backend.protocol == "HTTP1"
    return (backend.host, backend.absolute, backend.port, is_http1, backend.host_header, backend.tls)


@pytest.mark.parametrize("dialect", DIALECTS)
@settings(
    max_examples=settings().max_examples // 4,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # Shrinking takes minutes.
)
@given(data=st.data())
def test_import_undoes_render(dialect, data):
    original = expressible(data.draw(routes(dialect)), dialect)
    assume(original)
    assert_round_trip(original, dialect)


@pytest.mark.parametrize("dialect", DIALECTS[:5])
def test_passthrough(dialect):
    assert_round_trip(expressible(passthrough("https://198.18.0.7:8443"), dialect), dialect)


def test_hosts_that_share_the_timeout_of_a_service_stay_one_route():
    rules = [{"hosts": [host], "service": {"name": "api", "port": 80}, "timeout": "5s"} for host in HOSTS[:2]]
    assert_round_trip(expressible({"rules": rules}, "haproxy-ingress"), "haproxy-ingress")


def assert_round_trip(original, dialect):
    generated = [offline.printable(each) for each in original.objects]
    for marked, given_objects in ((True, generated), (False, list(without_marks(generated)))):
        result = imported(given_objects, dialect)
        assert [note for move in result for note in move.notes if note.level <= Level.BLOCKER] == []
        back = [spec.read_route(view_of(draft.manifest)) for move in result for draft in move.drafts]
        assert answers(back, dialect) == answers([original.route], dialect)
        assert {k: v for route in back for k, v in route.annotations.items()} == original.route.annotations
        if marked:
            assert [(route.name, route.class_name) for route in back] == [("shop", "edge")]

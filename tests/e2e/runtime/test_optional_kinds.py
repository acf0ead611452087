"""Controllers that the lab cannot run, on the real API server, and kinds that come while the operator runs."""

from routekeeper.lab import condition, consistently, eventually, objects, traefik
from tests.e2e import routes
from tests.e2e.routes import external

OPERATOR_FLAGS = ("--no-probe",)
CRDS = [
    objects.schemaless_crd("projectcontour.io", "v1", "HTTPProxy", "httpproxies", status=True),
    objects.schemaless_crd("k8s.nginx.org", "v1", "VirtualServer", status=True),
    objects.schemaless_crd("k8s.nginx.org", "v1", "Policy", "policies"),
    objects.schemaless_crd("networking.gke.io", "v1beta1", "FrontendConfig"),
]
API = {"path": "/api", "service": {"name": "api", "port": "http"}}
TLS = {"secretName": "shop-tls"}


def remove_crd(lab, crd):
    name = crd["metadata"]["name"]
    lab.delete("CustomResourceDefinition", name)
    eventually(lambda: not lab.find("CustomResourceDefinition", name))


def test_each_controllers_objects_are_accepted_and_then_left_alone(lab, namespace, operator, request):
    ports = [{"name": "http", "port": 80}]
    lab.apply(objects.manifest("v1", "Service", "api", spec={"type": "NodePort", "ports": ports}), namespace)
    outside = {"external": external(lab, lab.upstream(), "/v2"), "timeout": "5s"}
    specs = {
        "kong": ([outside, API], TLS),
        "contour": ([outside, API], TLS),
        "f5-nginx": ([outside, API], TLS),
        "gke": ([API, API | {"path": "/"}], TLS),
        "alb": ([API | {"stripPrefix": True}, API | {"path": "/"}], {}),
    }
    for dialect, (rules, tls) in specs.items():
        name = "gce" if dialect == "gke" else f"{namespace}-{dialect}"
        if dialect != "gke":
            lab.apply(objects.ingress_class(name, "example.com/any", {"routekeeper.io/controller": dialect}))
            request.addfinalizer(lambda name=name: lab.delete("IngressClass", name))
        spec = {"ingressClassName": name, "hosts": [f"{dialect}.test"], "rules": rules, "tls": tls}
        lab.apply(objects.external_route(dialect, **spec), namespace)
    waiting = routes.wait_for(lab, namespace, "Unsupported", "contour")
    assert "httpproxies.projectcontour.io" in condition(waiting, "Accepted")["message"]

    lab.install_crds(CRDS)
    for crd in CRDS:
        request.addfinalizer(lambda crd=crd: remove_crd(lab, crd))
    ready = {dialect: routes.wait_for(lab, namespace, "Ready", dialect) for dialect in specs}
    assert {
        name: sorted(child["kind"] for child in each["status"]["children"]) for name, each in ready.items()
    } == {
        "kong": ["Ingress", "Ingress", "Secret", "Service"],
        "contour": ["HTTPProxy", "Secret", "Service"],
        "f5-nginx": ["EndpointSlice", "Policy", "Secret", "Service", "VirtualServer"],
        "gke": ["FrontendConfig", "Ingress"],
        "alb": ["Ingress", "Ingress"],
    }

    by_google = {
        "ingress.kubernetes.io/url-map": "k8s2-um",
        "ingress.gcp.kubernetes.io/pre-shared-cert": "mcrt-1",
    }
    name = routes.only_child(lab, namespace, "Ingress", "gke")["metadata"]["name"]
    lab.patch("Ingress", name, namespace, {"metadata": {"annotations": by_google}})
    operator.restart()
    consistently(
        lambda: not routes.child_writes(operator, namespace),
        duration=1.5,
    )

    error = {"message": "enableExternalNameService is not set"}
    invalid = {"conditions": [{"type": "Valid", "status": "False", "errors": [error]}]}
    name = routes.only_child(lab, namespace, "HTTPProxy", "contour")["metadata"]["name"]
    lab.patch("HTTPProxy", name, namespace, {"status": invalid}, "status")
    assert (
        error["message"]
        in condition(routes.wait_for(lab, namespace, "Rejected", "contour"), "Ready")["message"]
    )


def test_an_older_gateway_api_is_named_and_a_newer_one_is_taken_up(lab, namespace, operator):
    (current,) = (crd for crd in traefik.crds() if crd["spec"]["names"]["kind"] == "BackendTLSPolicy")
    older = objects.schemaless_crd(
        current["spec"]["group"], "v1alpha3", "BackendTLSPolicy", "backendtlspolicies"
    )

    def install(crd):
        remove_crd(lab, crd)
        lab.install_crds([crd])

    partner = lab.upstream()
    rules = [{"external": external(lab, partner)}]
    try:
        install(older)
        operator.restart()
        refused = routes.apply_route(
            lab, namespace, None, rules, reason="Unsupported", parentRefs=routes.ON_GATEWAY
        )
        assert "Gateway API 1.4 or later" in condition(refused, "Accepted")["message"]
        assert "children" not in refused["status"]
    finally:
        install(current)
    lab.gateway.expect(routes.host_of(namespace), upstream=partner.name)
    routes.wait_for(lab, namespace, "Ready")

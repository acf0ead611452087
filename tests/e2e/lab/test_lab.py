"""The lab's own parts, without the operator."""

import socket
import ssl

import pytest

from routekeeper.lab import ApiError, Authority, client, eventually, messages, objects
from routekeeper.lab.cluster import Cluster


def resolve(name):
    try:
        return {entry[4][0] for entry in socket.getaddrinfo(name, 80)}
    except socket.gaierror as error:
        return error.errno


def test_the_only_network_device_is_loopback(lab):
    assert "eth0" not in dict(map(reversed, socket.if_nameindex()))
    with open("/proc/thread-self/net/route") as routes:  # noqa: PTH123
        assert len(routes.readlines()) == 1


def test_dns_records_change_while_it_runs(lab):
    four, six = lab.address(), lab.address(6)
    lab.dns.set("live.partner.test", four, six)
    lab.dns.set("alias.other.example", "live.partner.test")
    assert resolve("alias.other.example") == {four, six}
    with lab.dns.outage():
        assert resolve("live.partner.test") == socket.EAI_AGAIN
    assert resolve("live.partner.test") == {four, six}
    lab.dns.remove("live.partner.test")
    assert resolve("live.partner.test") == socket.EAI_NONAME


@pytest.mark.parametrize("http2", [False, True])
def test_an_upstream_insists_on_https_sni_and_host(lab, http2):
    upstream = lab.upstream()

    def fetch(host=upstream.name, **options):
        return client.fetch(upstream.address, host, "/a?b=c", **{"scheme": "https", "http2": http2} | options)

    echo = fetch(ca=lab.ca.pem).json
    assert (echo["sni"], echo["path"], echo["query"]) == (upstream.name, "/a", "b=c")
    assert echo["http_version"] == ("2" if http2 else "1.1")
    assert fetch("other.test", sni=upstream.name).status == 421
    assert fetch("other.test", scheme="http").headers["location"] == "https://other.test/a?b=c"
    for options in ({"sni": ""}, {"ca": Authority().pem}):
        with pytest.raises(ssl.SSLError):
            fetch(**options)
    assert client.grpc_health(upstream.address, upstream.name, scheme="https").body == messages.GRPC_SERVING
    upstream.stop()
    with pytest.raises(ConnectionRefusedError):
        fetch()


def test_each_data_plane_serves_only_its_own_routes(lab, namespace):
    lab.backend("web", namespace)
    rule = {
        "matches": [{"path": {"type": "PathPrefix", "value": "/"}}],
        "backendRefs": [{"name": "web", "port": 80}],
    }
    spec = {
        "parentRefs": [{"namespace": "lab", "name": "gateway"}],
        "hostnames": ["gateway.test"],
        "rules": [rule],
    }
    lab.apply(objects.manifest("gateway.networking.k8s.io/v1", "HTTPRoute", "web", spec=spec), namespace)
    with lab.start_traefik("extra") as extra:
        planes = {"traefik": lab.traefik, "nginx": lab.nginx, "extra": extra, "gateway": lab.gateway}
        for name in ("traefik", "nginx", "extra"):
            lab.apply(objects.ingress(name, f"{name}.test", "web", 80, name), namespace)
        for name, plane in planes.items():
            plane.expect(f"{name}.test", upstream="web")
            plane.expect(f"{name}.test", upstream="web", scheme="https", http2=True)
        for name, plane in planes.items():
            assert {plane.get(f"{other}.test").status for other in planes if other != name} == {404}
        for ingress in lab.list("Ingress", namespace):
            address = planes[ingress["metadata"]["name"]].address
            assert ingress["status"]["loadBalancer"]["ingress"] == [{"ip": address}]
    lab.delete("IngressClass", "extra")


def test_identities_have_their_own_rights_and_their_writes_are_logged(lab, namespace):
    whoami = lab.kubectl("auth", "whoami", "--kubeconfig", lab.kubeconfig(user="visitor"))
    assert "visitor" in whoami.stdout
    robot = Cluster(lab.server, lab.control_plane.ca.pem, lab.token(f"{namespace}/robot"))
    with pytest.raises(ApiError, match="forbidden"):
        robot.apply(objects.manifest("v1", "ConfigMap", "note"), namespace)
    [write] = eventually(lambda: lab.writes(f"system:serviceaccount:{namespace}:robot"))
    assert (write.verb, write.resource, write.name, write.code) == ("patch", "configmaps", "note", 403)

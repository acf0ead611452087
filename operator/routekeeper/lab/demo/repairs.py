"""The demo's repairs of routes that people wrote: an Ingress and an HTTPRoute."""

from routekeeper.lab import objects
from routekeeper.lab.cluster import Object
from routekeeper.lab.demo.tour import NAMESPACE, Tour
from routekeeper.lab.waiting import eventually

OPERATOR_FLAGS = ["--repair-grace", "2s"]

_HOST = "blog.example.com"
_CURL = f"curl -s -o /dev/null -w '%{{http_code}}' http://{_HOST}/"
_RENAMED = """
apiVersion: v1
kind: Service
metadata: {name: journal}
spec:
  selector: {app: blog}
  ports: [{name: http, port: 8000, targetPort: 8080}]
"""
_HTTP_ROUTE = """
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: docs}
spec:
  parentRefs: [{namespace: lab, name: gateway}]
  hostnames: [docs.example.com]
  rules:
    - matches: [{path: {type: PathPrefix, value: /}}]
      backendRefs: [{name: docs, port: 8080}]
"""


def follow_rename(tour: Tour) -> None:
    """An ordinary Ingress is repaired"""
    lab = tour.lab

    def report() -> Object:
        return dict(lab.get("IngressReport", "blog", NAMESPACE)["status"])

    lab.backend("blog", NAMESPACE)
    lab.apply(objects.ingress("blog", _HOST, "blog"), NAMESPACE)
    tour.publish(_HOST)
    lab.traefik.expect(_HOST, upstream="blog")
    eventually(lambda: report()["backends"])
    tour.say("The Ingress blog leads to the Service blog. Someone gives that Service a new name and port:")
    tour.run("kubectl delete service blog", "deleted")
    tour.apply(_RENAMED)
    lab.traefik.expect(_HOST, status=404)
    tour.run(_CURL, "404")
    eventually(lambda: any(finding["fix"]["safe"] for finding in report()["findings"]))
    tour.say("routekeeper remembers the old selector, so it knows the fix. It writes only where you let it:")
    tour.run("kubectl get ingressreport blog", "ServiceNotFound")
    tour.run("kubectl annotate ingress blog routekeeper.io/repair=safe", "annotated")
    lab.traefik.expect(_HOST, upstream="blog")
    tour.run(_CURL, "200")
    eventually(lambda: report()["repairs"][0]["state"] == "Applied")
    tour.run("kubectl get ingressreport blog -o jsonpath='{.status.repairs[0].summary}'", "journal")
    tour.say("`routekeeper undo blog` would take that back.")


def mend_http_route(tour: Tour) -> None:
    """A broken HTTPRoute is found and repaired"""
    lab, host = tour.lab, "docs.example.com"
    curl = _CURL.replace(_HOST, host)
    lab.backend("docs", NAMESPACE)
    lab.dns.set(host, lab.gateway.address)
    tour.say("The Service docs has port 80, and its Pod listens on 8080. This HTTPRoute mixes the two up:")
    tour.apply(_HTTP_ROUTE)
    lab.gateway.expect(host, status=500)
    tour.run(curl, "500")
    eventually(lambda: lab.get("RouteReport", "httproute-docs", NAMESPACE)["status"]["findings"][0]["fix"])
    tour.run("kubectl get routereport httproute-docs -o wide", "ServicePortNotFound")
    tour.say("That port may have been removed on purpose, so this fix is not among the safe ones. Allow all:")
    tour.run("kubectl annotate httproute docs routekeeper.io/repair=all", "annotated")
    lab.gateway.expect(host, upstream="docs")
    tour.run(curl, "200")

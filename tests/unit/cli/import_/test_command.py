"""What `import` chooses, prints and refuses."""

from routekeeper.manifests import dump
from tests.unit.cli.import_.samples import PARTNER, ingress, service


def test_a_refusal_by_the_operator_is_foretold(run):
    inside = service(type="ExternalName", externalName="db.other.svc.cluster.local")
    result, _ = run(ingress(), inside)
    assert (result.code, "UpstreamDenied" in result.err) == (1, True)
    assert run(ingress(), inside, flags=("--upstream-allow", "*.other.svc.cluster.local"))[0].code == 0


def test_the_controller_is_told_from_annotations_or_asked_for(run):
    result, (route,) = run(ingress({"upstream-vhost": PARTNER}), service(), dialect=None)
    assert (result.code, route["spec"]["rules"][0]["external"]) == (0, {"url": f"http://{PARTNER}:443"})
    result, _ = run(ingress({"ingress.kubernetes.io/secure-backends": "true"}), service(), dialect=None)
    assert (result.code, "--controller" in result.err) == (1, True)


def test_text_from_the_objects_stays_text(run):
    odd = "x\nkind: Secret\x1b[2J\x85\ufffe"
    result, (route,) = run(ingress({f"example.com/{odd}": "1"}, name="a; rm b"), service())
    assert (route["kind"], route["metadata"]["name"]) == ("ExternalRoute", "a--rm-b")
    assert "\x1b" not in result.out + result.err
    assert "'ingress/a; rm b'" in result.out


def test_choosing_and_bad_input(run, cli):
    bodies = ingress(), ingress(path="/b", name="other"), service()
    result, _ = run(*bodies, flags=("ingress/other", "-o", "json"))
    assert [rule["path"] for each in result.json["items"] for rule in each["spec"]["rules"]] == ["/b"]
    for result, said in (
        (run(*bodies, flags=("absent",))[0], "there are: other, shop"),
        (run(service())[0], "no Ingress to import"),
        (
            cli("import", "-f", "-", stdin=dump.dump(bodies[0]) + "---\nkind: [Service"),
            "nothing was imported",
        ),
    ):
        assert (result.code, result.out, said in result.err) == (2, "", True)

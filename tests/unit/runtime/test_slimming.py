import pytest

from routekeeper.cluster import kinds
from routekeeper.runtime.watch import slimming

LONG = "x" * 250_000


def kept(kind, annotations, labels=None, **fields):
    return slimming.view_of(
        kind, {"metadata": {"name": "a", "annotations": annotations, "labels": labels}} | fields
    )


@pytest.mark.parametrize("kind", [each for each in kinds.BUILT_IN if each is not kinds.CONFIG_MAP])
def test_no_kind_keeps_a_long_note(kind):
    assert len(repr(kept(kind, {"example.com/note": LONG}))) < 2000


def test_a_pod_keeps_neither_many_short_notes_nor_a_long_variable():
    env = [{"name": "BLOB", "value": LONG}, {"name": "CLASS", "value": "public"}]
    notes = {f"example.com/n{number}": "x" for number in range(4000)}
    pod = kept(kinds.POD, notes, spec={"containers": [{"env": env}]})
    assert (pod.annotations, pod.containers[0].env) == ({}, (("BLOB", None), ("CLASS", "public")))


def test_what_is_read_is_kept_whole():
    read = {"nginx.ingress.kubernetes.io/server-snippet": LONG, "argocd.argoproj.io/tracking-id": "a:b:c"}
    assert kept(kinds.INGRESS, read).annotations == read
    passed_on = {"example.com/note": LONG}
    assert kept(kinds.INGRESS, passed_on, {"routekeeper.io/route": "shop"}).annotations == passed_on

from pathlib import Path

from routekeeper.api import crds
from routekeeper.manifests import dump

CHECKED_IN = Path(__file__).parents[3] / "crds" / "routekeeper.yaml"


def test_the_checked_in_crds_are_current():
    assert CHECKED_IN.read_text() == dump.dump_all(crds.manifests()), "run make generate"


def undescribed(schema, path):
    for name, field in schema.get("items", schema).get("properties", {}).items():
        if not field.get("description"):
            yield f"{path}.{name}"
        yield from undescribed(field, f"{path}.{name}")


def test_every_field_has_a_description_for_kubectl_explain():
    for definition in crds.manifests():
        root = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        assert set(undescribed(root, "")) == {".apiVersion", ".kind", ".metadata"}

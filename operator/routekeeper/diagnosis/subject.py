"""One Ingress under judgement, with its backends looked up once for all the rules."""

from dataclasses import dataclass
from typing import NamedTuple

from routekeeper.cluster import views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import FieldPath, Port
from routekeeper.dialects import detect
from routekeeper.dialects.contract.faults import BackendUse, Fault
from routekeeper.dialects.contract.reading import Link, Reader


class Use(NamedTuple):
    """The backends of an Ingress that name the same Service and port."""

    service: str
    port: Port
    fields: tuple[FieldPath, ...]
    link: Link | None
    """None where the Service is not in the Snapshot."""

    def place(self, fault: Fault) -> Fault:
        backend = BackendUse(self.service, self.port, self.fields)
        return fault._replace(path=fault.path or self.fields[0], backend=backend)


@dataclass(slots=True)
class Subject:
    snapshot: Snapshot
    ingress: views.Ingress
    serving: detect.Serving
    reader: Reader
    uses: list[Use]

    @property
    def links(self) -> list[Link]:
        return [use.link for use in self.uses if use.link]


def default_backend_field(ingress: views.Ingress) -> FieldPath:
    return ("spec", "backend" if ingress.api_version.endswith("beta1") else "defaultBackend")


def backends(ingress: views.Ingress) -> list[tuple[views.Backend, FieldPath]]:
    found = [(path.backend, (*path.field, "backend")) for path in ingress.paths]
    if ingress.default_backend:
        return [*found, (ingress.default_backend, default_backend_field(ingress))]
    return list(found)


def gather(snapshot: Snapshot, ingress: views.Ingress) -> Subject:
    serving = detect.serving(snapshot, ingress)
    reader = serving.reader
    fields: dict[tuple[str, Port], list[FieldPath]] = {}
    for backend, field in backends(ingress):
        read = field[1] == "rules" or reader.reads_default_backend(ingress)
        if read and backend.service and backend.port and reader.is_service(backend):
            fields.setdefault((backend.service, backend.port), []).append(field)
    uses = []
    for (name, port), places in fields.items():
        service = snapshot.service(ingress.namespace, name)
        link = reader.link(ingress, service, port, places[0]) if service else None
        uses.append(Use(name, port, tuple(places), link))
    return Subject(snapshot, ingress, serving, reader, uses)

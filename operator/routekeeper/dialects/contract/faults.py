"""What a rule or a dialect found. The engine turns each Fault into a Finding on the Ingress."""

import enum
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from routekeeper.cluster.views import FieldPath, Key, View


class Severity(enum.StrEnum):
    ERROR = "error"
    """Traffic is broken."""
    WARNING = "warning"
    INFO = "info"


class Setting(NamedTuple):
    """An annotation on an Ingress or a Service."""

    target: Key
    key: str
    value: str | None
    """None stands for removing it."""

    def __str__(self) -> str:
        place = f"{self.target.kind} {self.target.name}"
        if self.value is None:
            return f"remove {self.key} from {place}"
        return f"set {self.key}: {quoted(self.value)} on {place}"


class Fault(NamedTuple):
    code: str
    message: str
    path: FieldPath = ()
    severity: Severity | None = None
    """None for the catalogue's."""
    facts: Mapping[str, Any] = {}


def error_if(certain: bool | None) -> Severity:
    return Severity.ERROR if certain else Severity.WARNING


def annotation_path(key: str) -> FieldPath:
    return ("metadata", "annotations", key)


def quoted(value: str, limit: int = 120) -> str:
    """A user's value, on one line and of bounded length."""
    shown = value if len(value) <= limit else value[:limit] + "..."
    return '"' + shown.replace("\n", "\\n") + '"'


def advice(settings: tuple[Setting, ...]) -> str:
    """The settings as one sentence."""
    sentence = ", and ".join(map(str, settings))
    return f"{sentence[:1].upper()}{sentence[1:]}." if sentence else ""


def on_annotation(
    code: str,
    holder: View,
    key: str,
    message: str,
    severity: Severity | None = None,
    *,
    settings: tuple[Setting, ...] = (),
    field: FieldPath = (),
    drops: str | None = None,
) -> Fault:
    """The message goes on from the key's name. `field` is the backend, for an annotation on a Service."""
    on_ingress = holder.kind == "Ingress"
    subject = key if on_ingress else f"{key} on {holder.kind} {holder.name}"
    facts = {"holder": holder.key, "key": key, "settings": settings, "drops": drops}
    return Fault(
        code,
        f"{subject} {message} {advice(settings)}".strip(),
        annotation_path(key) if on_ingress else field,
        severity,
        {name: value for name, value in facts.items() if value},
    )


def listing(names: Iterable[object], limit: int = 8) -> str:
    shown = [str(name) for name in names]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit} more" if len(shown) > limit else "")

"""What a rule reports, and the fix that may go with it. Both are plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from routekeeper.cluster.views import FieldPath, Json, Key, json_pointer
from routekeeper.dialects.contract.faults import Severity as Severity


@dataclass(frozen=True, slots=True)
class Edit:
    """One step of a JSON patch. `add` creates missing parent mappings; an empty path creates the object."""

    target: Key
    op: Literal["add", "replace", "remove"]
    path: FieldPath
    value: Any = None


@dataclass(frozen=True, slots=True)
class Fix:
    summary: str
    """For an unsafe fix, it also says why it is unsafe."""
    safe: bool
    edits: tuple[Edit, ...]

    def to_json(self) -> Json:
        patch = [
            {"object": str(edit.target), "op": edit.op, "path": json_pointer(edit.path)}
            | ({} if edit.op == "remove" else {"value": edit.value})
            for edit in self.edits
        ]
        return {"summary": self.summary, "safe": self.safe, "patch": patch}


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity
    object: Key
    message: str
    """What is wrong, and what to do."""
    path: FieldPath = ()
    """The field of `object` that is at fault."""
    symptom: str = ""
    """What a client sees."""
    facts: Mapping[str, Any] = field(default_factory=dict, hash=False, compare=False)
    """What the rule worked out, so that a repair need not do it again. `rules.engine` lists the keys."""
    fix: Fix | None = None

    def to_json(self) -> Json:
        result: Json = {
            "code": self.code,
            "severity": self.severity.value,
            "object": str(self.object),
            "message": self.message,
        }
        if self.symptom:
            result["symptom"] = self.symptom
        if self.fix:
            result["fix"] = self.fix.to_json()
        return result

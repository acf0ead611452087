"""What reading gives: sources, the documents in them, and the problems met on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from routekeeper.manifests import positions

FieldPath = Sequence[str | int]


@dataclass(frozen=True, eq=False)
class Source:
    """The text of one input. `bom + text.encode(encoding)` gives its bytes back, line ends included."""

    name: str
    text: str = field(repr=False)
    encoding: str = "utf-8"
    bom: bytes = b""
    path: Path | None = None  # None when there is no file to edit: standard input and kustomize's output.
    built: bool = False  # The text is kustomize's output, so its lines are in no file.


@dataclass(frozen=True, eq=False)
class Section:
    """One YAML document or one top-level JSON value: `source.text[start:end]`."""

    source: Source
    start: int
    end: int
    first_line: int
    is_json: bool = False

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @cached_property
    def outline(self) -> positions.Outline:
        return positions.outline(self.text, self.is_json)


@dataclass(frozen=True, eq=False, slots=True)
class Document:
    """One Kubernetes object as it was written. Only a typed list's items are given their kind."""

    body: dict[str, Any]
    section: Section
    prefix: tuple[str | int, ...] = ()  # Where in the section it is, such as ("items", 3).

    @property
    def source(self) -> Source:
        return self.section.source

    def line(self, path: FieldPath = ()) -> int | None:
        """The line (from 1) of a field, or of its nearest ancestor. kustomize's output has no lines."""
        if self.source.built:
            return None
        return self.section.first_line + positions.line_of(self.section.outline, (*self.prefix, *path))


@dataclass(frozen=True, slots=True)
class Problem:
    file: str
    line: int | None
    cause: str
    skipped: bool = True  # False when the input was read all the same, as with a duplicate key.
    lost_kinds: frozenset[str] | None = None  # The kinds named in what was skipped. None: it could be any.

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}" if self.line else f"{self.file}: {self.cause}"


@dataclass(slots=True)
class Manifests:
    documents: list[Document] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def extend(self, other: "Manifests") -> None:
        self.documents += other.documents
        self.problems += other.problems


class Unreadable(Exception):
    """Some input cannot be read. `line` counts from 0, in the text that was being parsed."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line

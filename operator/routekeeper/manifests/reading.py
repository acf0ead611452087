"""Reads the Kubernetes objects in files, folders, standard input and kustomize folders."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from routekeeper.manifests import decoding, kustomize, limits, parsing
from routekeeper.manifests.model import Manifests, Problem, Unreadable

STANDARD_INPUT = "<stdin>"
_SUFFIXES = (".yaml", ".yml", ".json")


def read(names: Iterable[str | Path]) -> Manifests:
    """Reads what `-f` names, each file once. What cannot be read becomes a problem, never an exception."""
    found = Manifests()
    seen: set[str] = set()
    for name in names:
        for label, load in _inputs(str(name)):
            if (identity := os.path.realpath(label)) not in seen:
                seen.add(identity)
                found.extend(_attempt(label, load))
    return found


def read_bytes(data: bytes, name: str, path: Path | None = None) -> Manifests:
    return _attempt(name, lambda: parsing.parse(decoding.decode(data, name, path)))


def _attempt(name: str, load: Callable[[], Manifests]) -> Manifests:
    try:
        return load()
    except Unreadable as error:
        problem = Problem(name, None if error.line is None else error.line + 1, error.cause)
    except OSError as error:
        problem = Problem(name, None, f"cannot be read: {error.strerror or error}")
    return Manifests(problems=[problem])


def _inputs(name: str) -> Iterator[tuple[str, Callable[[], Manifests]]]:
    path = Path(name)
    if name == "-":
        yield STANDARD_INPUT, _read_standard_input
    elif name.startswith(("http://", "https://")) or not name:
        yield name, partial(_fail, Unreadable("-f takes a file, a folder or - for standard input"))
    elif os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        yield from _folder(path)
    elif path.name in kustomize.FILE_NAMES and os.path.isfile(path):  # noqa: PTH113
        yield str(path), partial(_build, path)
    else:
        yield str(path), partial(_read_file, path, expect_objects=True)


def _folder(root: Path) -> Iterator[tuple[str, Callable[[], Manifests]]]:
    files: list[Path] = []
    kustomizations: dict[Path, Path] = {}
    errors: list[OSError] = []
    for folder, folders, names in os.walk(root, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        here = Path(folder)
        if own := next((name for name in kustomize.FILE_NAMES if name in names), None):
            kustomizations[here] = here / own
            if here == root:
                break
        elif not any(parent in kustomizations for parent in here.parents):
            wanted = (name for name in names if name.lower().endswith(_SUFFIXES) and not name.startswith("."))
            files += (here / name for name in sorted(wanted))
    for error in errors:
        yield str(error.filename), partial(_fail, error)
    for path in files:
        yield str(path), partial(_read_file, path, expect_objects=False)
    for path in kustomize.outermost(list(kustomizations.values())) or kustomizations.values():
        yield str(path), partial(_build, path)
    if not (files or kustomizations or errors):
        yield str(root), partial(_fail, Unreadable("the folder holds no .yaml, .yml or .json file"))


def _fail(error: Exception) -> Manifests:
    raise error


def _build(kustomization: Path) -> Manifests:
    return parsing.parse(kustomize.build(kustomization))


def _read_file(path: Path, *, expect_objects: bool) -> Manifests:
    with path.open("rb") as file:
        data = _within_limit(file)
    source = decoding.decode(data, str(path), path if path.is_file() else None)
    return parsing.parse(source, expect_objects=expect_objects)


def _read_standard_input() -> Manifests:
    if sys.stdin is None:
        raise Unreadable("standard input is closed")
    return parsing.parse(decoding.decode(_within_limit(sys.stdin.buffer), STANDARD_INPUT))


def _within_limit(file: BinaryIO) -> bytes:
    data = bytearray()
    while block := file.read(1024 * 1024):
        data += block
        if len(data) > limits.MAX_FILE_BYTES:
            raise Unreadable(
                f"larger than {limits.MAX_FILE_BYTES // 2**20} MiB, which is the limit; split it"
            )
    return bytes(data)

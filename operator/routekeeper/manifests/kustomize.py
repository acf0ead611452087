"""Builds kustomize folders with the user's own kustomize."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from routekeeper.manifests import decoding, limits
from routekeeper.manifests.model import Source, Unreadable
from routekeeper.manifests.yaml_values import YamlReader

FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def build(kustomization: Path) -> Source:
    # Absolute, or kustomize could take the name for an option or a Git address.
    command = [*_program(), str(kustomization.parent.resolve())]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=limits.KUSTOMIZE_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise Unreadable(f"kustomize did not finish in {limits.KUSTOMIZE_SECONDS} s") from None
    except OSError as error:
        raise Unreadable(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        said = " ".join(line.strip() for line in lines if not line.startswith("#"))
        raise Unreadable(f"kustomize failed: {said}")
    return Source(str(kustomization), done.stdout.decode(errors="replace"), built=True)


def outermost(kustomizations: Sequence[Path]) -> list[Path]:
    """The kustomizations that no other includes. A base is deployed, and checked, through its overlays."""
    included: set[Path] = set()
    for kustomization in kustomizations:
        try:
            body, _ = YamlReader().read(decoding.decode(kustomization.read_bytes(), "").text)
        except (OSError, Unreadable):
            continue  # Building it says what is wrong.
        if not isinstance(body, dict):
            continue
        if body.get("kind") == "Component":
            included.add(kustomization.parent.resolve())
        for key in ("resources", "bases", "components"):
            if isinstance(entries := body.get(key), list):
                names = (name for name in entries if isinstance(name, str) and "\0" not in name)
                included.update((kustomization.parent / name).resolve() for name in names)
    return [path for path in kustomizations if path.parent.resolve() not in included]


def _program() -> list[str]:
    if program := shutil.which("kustomize"):
        return [program, "build"]
    if program := shutil.which("kubectl"):
        return [program, "kustomize"]
    raise Unreadable(
        "this is a kustomize folder, and neither kustomize nor kubectl is on PATH; "
        "install one, or name the files with -f"
    )

"""Writes small repositories into the working folder."""

from pathlib import Path

from routekeeper.manifests.dump import dump, dump_all


def write(files):
    """Each value is text, one mapping, or a list of objects."""
    for name, content in files.items():
        if not isinstance(content, str):
            content = dump_all(content) if isinstance(content, list) else dump(content)
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)

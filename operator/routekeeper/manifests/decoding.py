"""Bytes to text, keeping what is needed to write the same bytes again."""

import codecs
from pathlib import Path

from routekeeper.manifests.model import Source, Unreadable

LEGACY_ENCODING = "cp1252"

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def decode(data: bytes, name: str, path: Path | None = None) -> Source:
    bom, encoding = next((mark for mark in _MARKS if data.startswith(mark[0])), (b"", _unmarked(data)))
    data = data[len(bom) :]
    try:
        return Source(name, data.decode(encoding), encoding, bom, path)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n")
    if encoding == "utf-8" and not bom and b"\0" not in data:
        try:
            return Source(name, data.decode(LEGACY_ENCODING), LEGACY_ENCODING, bom, path)
        except UnicodeDecodeError:
            pass
    raise Unreadable(f"not valid {encoding.upper()} text; save it as UTF-8", line)


def _unmarked(data: bytes) -> str:
    """A manifest starts with an ASCII character, so a zero byte beside it means UTF-16."""
    if len(data) >= 2 and (data[0] == 0) != (data[1] == 0):
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    return "utf-8"

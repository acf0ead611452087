"""Turns a file's bytes into text, and keeps what is needed to write the same bytes again."""

import json
import logging
from pathlib import Path

from bs4.dammit import UnicodeDammit

from routekeeper.manifests.model import Source

# It takes an empty file for one that it could not decode, and says so.
logging.getLogger("bs4.dammit").disabled = True


def decode(data: bytes, name: str, path: Path | None = None) -> Source:
    # YAML tells UTF-8, UTF-16 and UTF-32 apart by the same rule as JSON does.
    read = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "windows-1252"])
    bom = data[: len(data) - len(read.markup)]
    return Source(name, read.unicode_markup or "", read.original_encoding or "utf-8", bom, path)

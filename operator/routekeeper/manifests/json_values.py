"""Reads JSON values that follow one another, as `kubectl get -o json` and `jq` print them."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from routekeeper.manifests import limits, scalars
from routekeeper.manifests.model import Unreadable

_VALUE_START = re.compile(r"[^\s\ufeff]")


class JsonValue(NamedTuple):
    value: Any
    start: int
    end: int
    duplicates: list[str]


def json_values(text: str) -> Iterator[JsonValue]:
    duplicates: list[str] = []

    def to_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            seen: set[str] = set()
            for key, _ in pairs:
                if key in seen:
                    duplicates.append(key)
                seen.add(key)
        return mapping

    decoder = json.JSONDecoder(
        object_pairs_hook=to_dict, parse_float=lambda digits: scalars.whole_if_possible(float(digits))
    )
    end = 0
    while found := _VALUE_START.search(text, end):
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
            _check_depth(value)
        except json.JSONDecodeError as error:
            raise Unreadable(f"broken JSON: {_cause(error)}", error.lineno - 1) from None
        except RecursionError:
            raise Unreadable(limits.TOO_DEEP, text.count("\n", 0, start)) from None
        except ValueError:
            raise Unreadable("broken JSON: a number is too long", text.count("\n", 0, start)) from None
        yield JsonValue(value, start, end, duplicates.copy())
        duplicates.clear()


def _cause(error: json.JSONDecodeError) -> str:
    ahead = error.doc[error.pos : error.pos + 3]
    if ahead.startswith(("//", "/*")):
        return "JSON has no comments"
    if ahead == "```":
        return "remove the Markdown fence (```)"
    if ahead.startswith(("}", "]")) and error.doc[: error.pos].rstrip().endswith(","):
        return f"remove the comma before the closing {ahead[0]}"
    return f"{error.msg} (column {error.colno})"


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in (dict, list)
        ]
        if not level:
            return
    raise RecursionError

"""Rewrites by a regular expression, for those that stand for no more than a prefix or one path."""

import re
from collections.abc import Callable

from routekeeper.routing.patterns import literal_of


def substitute(pattern: str, template: str, path: str, *, whole: bool = False, mark: str = "$") -> str | None:
    """The path after a rewrite of the match or, with `whole`, of all of it. None where that cannot be told."""
    if literal_of(pattern.removeprefix("(?i)")) is None:
        return None
    groups = re.compile(re.escape(mark) + r"(?:([0-9])|\{([0-9])\})")
    if mark in groups.sub("", template):
        return None
    try:
        compiled = re.compile(pattern)
    except re.error:
        return None

    def group_of(match: re.Match[str]) -> Callable[[re.Match[str]], str]:
        values = (match[0], *match.groups(""), *[""] * 9)
        return lambda reference: values[int(reference[1] or reference[2])]

    match = compiled.search(path)
    if match is None:
        return path
    replacement = groups.sub(group_of(match), template)
    return replacement if whole else path[: match.start()] + replacement + path[match.end() :]

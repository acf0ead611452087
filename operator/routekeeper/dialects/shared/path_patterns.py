"""The regular expressions and globs that stand for no more than a prefix or one path."""

import re
from collections.abc import Callable

from routekeeper.cluster.views import IngressPath

_BOUNDARY = "\0"
_SPELLINGS = (
    *((each, _BOUNDARY) for each in ("(/|$)", "(?:/|$)", "($|/)", "(?:$|/)")),
    *((each, f"{_BOUNDARY}.*") for each in ("(/.*)?", "(?:/.*)?", "(?:/(.*))?", "(/.*|$)", "($|/.*)")),
    ("[.]", "\1"),
    ("\\.", "\1"),
    ("\\/", "/"),
    ("\\-", "-"),
)
_SHAPE = re.compile(rf"\^?(/[-\w.~/\1]*?)?(?:{_BOUNDARY}|/[?*]|\$)?(?:\.[*+])?\$?", re.ASCII)
_PLAIN = re.compile(r"[-\w.~/]*")
_LONGEST = 512


def literal_of(pattern: str) -> str | None:
    """`/api` for `^/api(/|$)(.*)`. None for a pattern with choices in it, which is never run."""
    if len(pattern) > _LONGEST or not pattern.isprintable():
        return None
    text = pattern.replace("\\/", "/")
    for spelling, plain in _SPELLINGS:
        text = text.replace(spelling, plain)
    if re.search(r"\)[?*+{]", text):
        return None
    found = _SHAPE.fullmatch(re.sub(r"\(\?:|[()]", "", text))
    return (found[1] or "/").replace("\1", ".") if found else None


def plainly(path: IngressPath) -> tuple[str, bool]:
    """The path that a pattern stands for, and whether for that path alone."""
    literal = literal_of(path.path) if path.path_type != "Exact" and not _PLAIN.fullmatch(path.path) else None
    if literal is None:
        return path.path, path.path_type == "Exact"
    return literal, bool(re.search(r"[^*+)|]\)?(\$$|\(\?:\$\))", path.path))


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

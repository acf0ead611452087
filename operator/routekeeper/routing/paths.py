"""The ways in which a rule's path is compared with a request's, each with its reason for a miss."""

from typing import NamedTuple

from routekeeper.routing import patterns


class Fit(NamedTuple):
    matches: bool
    why: str = ""
    """Why not; or, for a match that the specification would not make, why so."""
    is_conditional: bool = False
    """No match for a plain GET, but one for a request with the right header or method."""
    is_unknown: bool = False
    """routekeeper cannot tell."""


class PlainPath(NamedTuple):
    """A path as an ExternalRoute declares it: one path, or a prefix of whole segments."""

    path: str
    """A prefix other than `/` has no final slash."""
    exact: bool

    @classmethod
    def of(cls, path: str, exact: bool) -> "PlainPath":
        return cls(path if exact else path.rstrip("/") or "/", exact)

    def takes(self, request_path: str) -> bool:
        return request_path == self.path if self.exact else covers(self.path, request_path)

    def is_under(self, other: "PlainPath") -> bool:
        """Whether the other path would get this one's requests, were this one not there."""
        return not other.exact and self != other and other.takes(self.path)


def covers(prefix: str, path: str) -> bool:
    """Prefix matching as the specifications have it: by whole segments."""
    return f"{path}/".startswith(prefix.rstrip("/") + "/")


def exact(wanted: str, path: str) -> Fit:
    if wanted == path:
        return Fit(True)
    if wanted.rstrip("/") == path.rstrip("/"):
        return Fit(False, "an Exact path must match the trailing slash too")
    return _only_case(wanted.lower() == path.lower()) or Fit(False, f"an Exact path matches only {wanted}")


def segment_prefix(wanted: str, path: str) -> Fit:
    stem = wanted.rstrip("/")
    if covers(wanted, path):
        return Fit(True)
    if path.startswith(stem):
        return Fit(False, f"a prefix matches whole segments, and {path} goes on after {stem} without a slash")
    return _only_case(f"{path}/".lower().startswith(f"{stem}/".lower())) or _not_under(wanted, path)


def text_prefix(wanted: str, path: str) -> Fit:
    if path.startswith(wanted):
        whole = segment_prefix(wanted, path).matches
        return Fit(True, "" if whole else "this controller compares a prefix by characters, not by segments")
    if f"{path}/" == wanted:
        return Fit(False, "this controller compares a prefix by characters, so the trailing slash is needed")
    return _only_case(path.lower().startswith(wanted.lower())) or _not_under(wanted, path)


def regex(pattern: str, path: str, because: str) -> Fit:
    read_as = f"the path is read as the regular expression {pattern} ({because})"
    try:
        found = patterns.search(pattern, path)
    except patterns.UnjudgedError as error:
        return Fit(False, f"{read_as}, which routekeeper cannot judge: {error}", is_unknown=True)
    return Fit(found, read_as if found else f"{read_as}, and {path} does not match it")


def _only_case(only_case_differs: bool) -> Fit | None:
    return Fit(False, "paths are case-sensitive") if only_case_differs else None


def _not_under(wanted: str, path: str) -> Fit:
    return Fit(False, f"{path} is not under {wanted}")

"""Which rule of which Ingress takes a request.

`Matcher` follows the Ingress specification. A dialect's `matching` module states how it differs.
"""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from routekeeper.cluster.views import Backend, FieldPath, Ingress, IngressPath
from routekeeper.dialects import registry
from routekeeper.dialects.contract.identity import Controller

OWN_HOST, WILDCARD_HOST, ANY_HOST = 2, 1, 0
NO_TLS = "the host is in no spec.tls, so it is served over plain HTTP only"


class Request(NamedTuple):
    scheme: str
    host: str
    """Lower case, without port or trailing dot."""
    path: str
    """As a proxy routes on it: decoded, and without dot segments."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One path of an Ingress or, with `rule` None, its default backend."""

    ingress: Ingress
    rule: IngressPath | None

    @property
    def backend(self) -> Backend:
        return self.rule.backend if self.rule else self.ingress.default_backend or Backend(None, None)

    @property
    def field(self) -> FieldPath:
        return self.rule.field if self.rule else ("spec", "defaultBackend")


class Fit(NamedTuple):
    matches: bool
    why: str = ""
    """Why not; or, for a match that the specification would not make, why so."""
    is_conditional: bool = False
    """No match for a plain GET, but one for a request with the right header or method."""


class Redirect(NamedTuple):
    """An answer that an annotation gives in place of a backend."""

    ingress: Ingress
    key: str
    status: str
    location: str
    onward: Request | None = None
    """The client's next request, where that comes back to this controller."""
    doubt: str = ""


class Share(NamedTuple):
    """A rule that takes requests away from the one that wins."""

    entry: Entry
    why: str
    is_whole: bool = False
    """It takes every plain request."""
    has_exceptions: bool = False
    """A header or cookie overrides the split."""


class Standing(NamedTuple):
    entry: Entry
    fit: Fit
    rank: tuple[int, ...] = ()
    """Of those that match, the highest wins."""


def entries_of(ingress: Ingress) -> list[Entry]:
    entries = [Entry(ingress, rule) for rule in ingress.paths]
    return [*entries, Entry(ingress, None)] if ingress.default_backend else entries


def exact(wanted: str, path: str) -> Fit:
    if wanted == path:
        return Fit(True)
    if wanted.rstrip("/") == path.rstrip("/"):
        return Fit(False, "an Exact path must match the trailing slash too")
    return _case_slip(wanted.lower() == path.lower()) or Fit(False, f"an Exact path matches only {wanted}")


def segment_prefix(wanted: str, path: str) -> Fit:
    stem = wanted.rstrip("/")
    if f"{path}/".startswith(f"{stem}/"):
        return Fit(True)
    if path.startswith(stem):
        return Fit(False, f"a prefix matches whole segments, and {path} goes on after {stem} without a slash")
    return _case_slip(f"{path}/".lower().startswith(f"{stem}/".lower())) or _not_under(wanted, path)


def text_prefix(wanted: str, path: str) -> Fit:
    if path.startswith(wanted):
        whole = segment_prefix(wanted, path).matches
        return Fit(True, "" if whole else "this controller compares a prefix by characters, not by segments")
    if f"{path}/" == wanted:
        return Fit(False, "this controller compares a prefix by characters, so the trailing slash is needed")
    return _case_slip(path.lower().startswith(wanted.lower())) or _not_under(wanted, path)


def regex(pattern: str, path: str, because: str) -> Fit:
    """Python's expressions stand in for RE2 and PCRE, which agree with them on what paths use."""
    try:
        with warnings.catch_warnings(action="ignore"):
            found = re.search(re.sub(r"\(\?<(?=\w)", "(?P<", pattern), path)
    except (re.error, OverflowError, RecursionError) as error:
        return Fit(False, f"the path is read as a regular expression, which routekeeper cannot run: {error}")
    outcome = "" if found else f", and {path} does not match it"
    return Fit(bool(found), f"the path is read as the regular expression {pattern} ({because}){outcome}")


def _case_slip(only_case_differs: bool) -> Fit | None:
    return Fit(False, "paths are case-sensitive") if only_case_differs else None


def _not_under(wanted: str, path: str) -> Fit:
    return Fit(False, f"{path} is not under {wanted}")


class Matcher:
    """Judges one request against the Ingresses that one controller serves."""

    picks_host_first = True
    """Whether the most specific host takes every request, even those for which it has no path."""
    wildcard_spans_labels = False
    oldest_wins = True
    """Between equal rules. False where the controller promises no order."""
    conditions_win = False
    """Whether a rule that asks for a header or method may beat one with a longer path."""

    def __init__(self, controller: Controller | None, ingresses: Sequence[Ingress], request: Request) -> None:
        self.controller = controller
        self.ingresses = ingresses
        self.request = request

    def standings(self, by_scheme: bool = False) -> Iterator[Standing]:
        """Without `by_scheme`, for a caller that picks the scheme later, `scheme_miss` is not asked."""
        levels = (self.host_level(each, host) for each in self.ingresses for host in each.hosts)
        best = max((level for level in levels if level is not None), default=ANY_HOST)
        for ingress in self.ingresses:
            for entry in entries_of(ingress):
                fit = self._fit(entry, best)
                if by_scheme and (fit.matches or fit.is_conditional) and (why := self.scheme_miss(entry)):
                    fit = Fit(False, why)
                yield Standing(entry, fit, self.rank(entry) if fit.matches else ())

    def _fit(self, entry: Entry, best_level: int) -> Fit:
        level = self.entry_level(entry)
        if level is None:
            return Fit(False, self.host_miss(entry))
        fit = self.path_fit(entry.ingress, entry.rule) if entry.rule else Fit(True)
        if not fit.matches:
            return fit
        if why := self.set_aside(entry):
            return Fit(False, why)
        if self.picks_host_first and level < best_level and (entry.rule or entry.ingress.hosts):
            return Fit(
                False, "the controller picks the most specific host first, and looks only at its paths"
            )
        if condition := self.condition(entry):
            return Fit(False, f"it takes only requests that meet {condition}", is_conditional=True)
        return fit

    def entry_level(self, entry: Entry) -> int | None:
        """A default backend serves the hosts of its Ingress's rules, or every host if there are none."""
        hosts = [entry.rule.host] if entry.rule else entry.ingress.hosts or [""]
        levels = (self.host_level(entry.ingress, host) for host in hosts)
        return max((level for level in levels if level is not None), default=None)

    def host_level(self, ingress: Ingress, host: str) -> int | None:
        host = host.lower()
        if not host:
            return ANY_HOST
        if host == self.request.host:
            return OWN_HOST
        if host.startswith("*.") and self.request.host.endswith(host[1:]):
            is_one_label = self.request.host.count(".") == host.count(".")
            return WILDCARD_HOST if is_one_label or self.wildcard_spans_labels else None
        return None

    def host_miss(self, entry: Entry) -> str:
        if not entry.rule:
            return "this default backend serves only the hosts of its own Ingress"
        host = entry.rule.host
        if host == f"*.{self.request.host}":
            return f"{host} does not cover the bare domain"
        if host.startswith("*.") and self.request.host.endswith(host[1:]):
            return f"the * in {host} stands for exactly one label"
        return f"the host is {host}, not {self.request.host}"

    def path_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        if rule.path_type == "Exact":
            return exact(rule.path, self.request.path)
        if rule.path_type == "Prefix":
            return segment_prefix(rule.path, self.request.path)
        return self.specific_fit(ingress, rule)

    def specific_fit(self, ingress: Ingress, rule: IngressPath) -> Fit:
        """For ImplementationSpecific, which is also what a path without a type is."""
        return segment_prefix(rule.path, self.request.path)

    def set_aside(self, entry: Entry) -> str:
        """Why an entry whose host and path fit does not take this request all the same."""
        return ""

    def scheme_miss(self, entry: Entry) -> str:
        """Why the entry is not served over the request's scheme."""
        return ""

    def condition(self, entry: Entry) -> str:
        """The setting that keeps a plain GET from this entry, though not every request."""
        return ""

    def refusal(self, entry: Entry) -> str:
        """Why an entry that takes the request answers it with an error."""
        return ""

    def shares(self, entry: Entry) -> list[Share]:
        return []

    def host_redirect(self) -> Redirect | None:
        """A redirect that comes before any path is looked at."""
        return None

    def rule_redirect(self, entry: Entry) -> Redirect | None:
        return None

    def app_root_redirect(self) -> Redirect | None:
        """For controllers on which `app-root` holds for the whole host, whether or not a rule has `/`."""
        if self.request.path != "/":
            return None
        levels = [(self.host_level(each, host), each) for each in self.ingresses for host in each.hosts]
        best = max((level for level, _ in levels if level is not None), default=ANY_HOST)
        owners = (each for level, each in levels if level == best and self.configures_host(each))
        for ingress in sorted(owners, key=lambda each: each.seniority):
            if (root := self.annotation(ingress, "app-root")).startswith("/"):
                onward = self.request._replace(path=re.split("[?#]", root)[0])
                return Redirect(ingress, "app-root", "302", root, onward)
        return None

    def configures_host(self, ingress: Ingress) -> bool:
        return True

    def to_host(self, ingress: Ingress, key: str, status: str, host: str) -> Redirect:
        onward = self.request._replace(host=host)
        return Redirect(ingress, key, status, f"{onward.scheme}://{host}{onward.path}", onward)

    def lacks_tls(self) -> str:
        """For controllers that have no fallback certificate."""
        return "" if self.request.scheme == "http" or self._host_has_tls else NO_TLS

    @cached_property
    def _host_has_tls(self) -> bool:
        return any(self.has_tls(each) for each in self.ingresses)

    def doubt(self, entry: Entry) -> str:
        """Why this entry may not take the request after all."""
        return ""

    def rank(self, entry: Entry) -> tuple[int, ...]:
        level, rule = self.entry_level(entry) or ANY_HOST, entry.rule
        if not rule:
            return (0, level, 0, 0, 0)
        return (1, level, len(rule.host), rule.path_type == "Exact", len(rule.path.rstrip("/")))

    def why_outranked(self, loser: Standing, winner: Standing) -> str:
        reasons = (
            "a default backend takes only what no rule does",
            "a more specific host wins",
            "a more specific host wins",
            "an Exact path wins",
            "a longer path wins",
        )
        return next(
            why for why, own, other in zip(reasons, loser.rank, winner.rank, strict=True) if own != other
        )

    def redirect(self, entry: Entry) -> str:
        """What the controller answers first, where it sends a plain HTTP client to HTTPS."""
        return ""

    def has_tls(self, ingress: Ingress) -> bool:
        hosts = (host for tls in ingress.tls for host in tls.hosts)
        return any(self.host_level(ingress, host) is not None for host in hosts)

    def annotation(self, ingress: Ingress, key: str) -> str:
        prefixes = self.controller.dialect.annotation_prefixes if self.controller else ()
        return next((value for own in prefixes if (value := ingress.annotations.get(own + key))), "")


def matcher(controller: Controller | None, ingresses: Sequence[Ingress], request: Request) -> Matcher:
    known = controller and controller.dialect.reads_ingresses
    chosen = registry.part(controller.dialect, "matching").MATCHER if controller and known else Matcher
    return chosen(controller, ingresses, request)

"""The guards of any route, and whether a change would lose one.

Diagnosis, repairs, import, handovers and moves all ask here, so that they agree on what a guard is.
"""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from routekeeper.cluster import kinds, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Key
from routekeeper.dialects import registry, tables
from routekeeper.dialects.contract.guards import (
    Found,
    Guard,
    Sort,
    is_set,
    rules_for,
    sounds_like,
    stated_annotations,
)
from routekeeper.dialects.contract.identity import Controller, Dialect
from routekeeper.dialects.contract.reading import Reader, reader_class, reader_for
from routekeeper.dialects.contract.vocabulary import Vocabulary, split_list
from routekeeper.dialects.controllers import gateway
from routekeeper.routing.route import Entry, Route

DROP_ANNOTATION = f"{kinds.GROUP}/drop-guards"
"""On an ExternalRoute: the names of the guards that it may go without, with commas between them."""


def of_route(snapshot: Snapshot, route: Route) -> list[Guard]:
    """Every guard that the route, its Services or its controller state, whether or not it is enforced."""
    return served_by(snapshot, route, controller_of(snapshot, route))


def controller_of(snapshot: Snapshot, route: Route) -> Controller | None:
    return (
        Controller(gateway.DIALECT) if tables.is_for_gateways(route) else tables.served_by(snapshot, route)[1]
    )


def of_entry(snapshot: Snapshot, entry: Entry) -> list[Guard]:
    """Those of the route's guards that stand in front of this rule."""
    return [guard for guard in of_route(snapshot, entry.route) if guard.covers(entry.rule)]


def served_by(snapshot: Snapshot, route: Route, controller: Controller | None) -> list[Guard]:
    """The route's guards, were this controller to serve it."""
    view, rules = route.view, rules_for(controller.dialect) if controller else None
    acting = rules.annotations_read_by(snapshot, route, controller) if rules and controller else None
    reader = reader_for(snapshot, acting)
    passthrough = route.passthrough or reader.vocabulary.is_on(view, "ssl-passthrough")
    judge = _Annotations(reader, acting, passthrough)
    annotations, field, kind = stated_annotations(view), ("metadata", "annotations"), view.kind
    if kind == kinds.EXTERNAL_ROUTE.name:
        field, kind = ("spec", "annotations"), rules.generated_kind if rules else kinds.INGRESS.name
    # A Gateway's implementation reads on an HTTPRoute what it would read on an Ingress.
    kind = kinds.INGRESS.name if acting is not controller else kind
    found = [each._replace(field=(*field, each.name)) for each in judge.on(view.key, kind, annotations)]
    found += _of_services(snapshot, route, judge)
    if rules and controller:
        found += [*rules.in_spec(snapshot, route), *rules.on_every_route(reader, route, controller)]
    return found


def ignored(guards: Sequence[Guard]) -> list[Guard]:
    """Those that the controller does not act on, unless it acts on another of the same sort in their place."""
    return [
        guard
        for guard in guards
        if guard.is_enforced is False and not any(_replaces(other, guard) for other in guards)
    ]


def lost(before: Iterable[Guard], after: Iterable[Guard]) -> list[Guard]:
    """Those that may be enforced before, and have no counterpart after. Both are of one rule.

    A guard's counterpart is the same setting, or else another of its sort that is no other guard's.
    """
    spare = [guard for guard in after if guard.is_enforced is not False]
    changed = []
    for guard in (guard for guard in before if guard.is_enforced is not False):
        if same := next((other for other in spare if _is_same(guard, other)), None):
            spare.remove(same)
        else:
            changed.append(guard)
    missing = []
    for guard in changed:
        if other := next((other for other in spare if _replaces(other._replace(scope=()), guard)), None):
            spare.remove(other)
        else:
            missing.append(guard)
    return missing


def removed(before: Iterable[Guard], after: Iterable[Guard]) -> list[Guard]:
    """Those that are stated before and not after, even if they were ignored: their author still wants them."""

    def stated(guards: Iterable[Guard]) -> list[Guard]:
        return [each._replace(is_enforced=each.is_enforced or None) for each in guards if each.author]

    return lost(stated(before), stated(after))


def dropped_by(view: views.View) -> list[str]:
    """The names of the guards that an ExternalRoute says it may go without."""
    return split_list(view.annotations.get(DROP_ANNOTATION))


def _is_same(one: Guard, other: Guard) -> bool:
    """Some controllers read one name under several prefixes."""
    first, second = ((each.sort, each.name.rpartition("/")[2].lower(), each.value) for each in (one, other))
    return first == second


def _replaces(other: Guard, guard: Guard) -> bool:
    """Nothing is known to do what an unread setting does."""
    is_as_wide = guard.scope[: len(other.scope)] == other.scope
    return bool(other.is_enforced) and other.sort is guard.sort is not Sort.UNREAD and is_as_wide


def _of_services(snapshot: Snapshot, route: Route, judge: "_Annotations") -> Iterator[Guard]:
    """A Service may serve other controllers too, so only the keys of this route's controller count."""
    backends = {(rule.field, backend): None for rule in route.rules for backend in rule.backends}
    for scope, backend in backends if judge.controller else ():
        service = snapshot.service(backend.namespace, backend.service) if backend.service else None
        for guard in judge.on(service.key, service.kind, service.annotations) if service else ():
            if judge.reader.vocabulary.name_of(guard.name):
                yield guard._replace(field=backend.field, scope=scope)


@dataclass
class _Annotations:
    """Finds the guards among annotations, and says of each whether one controller acts on it."""

    reader: Reader
    controller: Controller | None
    passthrough: bool

    def on(self, holder: Key, kind: str, annotations: Mapping[str, str]) -> Iterator[Guard]:
        for key, value in sorted(annotations.items()):
            if key.startswith(f"{kinds.GROUP}/"):
                continue
            author, name = self._author(key)
            is_enforced: bool | None
            if author:
                found = rules_for(author).in_annotation(self.reader.snapshot, holder.namespace, name, value)
                is_enforced = self._enforces(author, kind, name)
            else:
                found, is_enforced = _by_sound(key, value), False if _has_known_prefix(key) else None
            for sort, text in found:
                # A key of no known controller may be for anything, so even its sort is a guess.
                sort = Sort.UNREAD if not author and is_enforced is None else sort
                yield Guard(sort, key, text, holder, (), is_enforced if self.controller else None, author)

    def _author(self, key: str) -> tuple[Dialect | None, str]:
        """The dialect that knows this key, which is the serving one wherever that does."""
        if self.controller and (name := _known_name(self.reader.vocabulary, key)):
            return self.controller.dialect, name
        return _first_author(key)

    def _enforces(self, author: Dialect, kind: str, name: str) -> bool:
        if not self.controller or author is not self.controller.dialect:
            return False
        rules = rules_for(author)
        return (
            kind in (kinds.INGRESS.name, kinds.SERVICE.name)
            and self.reader.vocabulary.is_read_from(kind, name)
            and (not self.passthrough or name in rules.on_passthrough)
            and rules.enforces(self.reader, name)
        )


def _known_name(vocabulary: Vocabulary, key: str) -> str:
    name = vocabulary.listed_as(vocabulary.name_of(key) or "")
    is_listed = name in vocabulary.names if vocabulary.names is not None else not sounds_like(name)
    return name if is_listed else ""


@functools.lru_cache(maxsize=4096)
def _first_author(key: str) -> tuple[Dialect | None, str]:
    for dialect in registry.DIALECTS.values():
        is_its_own = dialect.reads_ingresses and key.startswith(dialect.annotation_prefixes)
        if is_its_own and (name := _known_name(reader_class(dialect).vocabulary, key)):
            return dialect, name
    return None, ""


def _has_known_prefix(key: str) -> bool:
    return any(key.startswith(dialect.annotation_prefixes) for dialect in registry.DIALECTS.values())


def _by_sound(key: str, value: str) -> list[Found]:
    """For a key that no controller lists: a misspelt one, one of a former release, or another product's."""
    sort = _sound_of(key)
    return [Found(sort, value)] if sort and is_set(sort, value) else []


@functools.lru_cache(maxsize=4096)
def _sound_of(key: str) -> Sort | None:
    return sounds_like(key.rpartition("/")[2])

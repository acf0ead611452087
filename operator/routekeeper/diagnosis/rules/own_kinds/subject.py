"""A route of a controller's own kind under judgement, and the faults that its dialect reports."""

from collections.abc import Iterable, Iterator

from routekeeper.cluster import kinds, views
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.diagnosis.rules import Stage, rule
from routekeeper.diagnosis.subject import Subject, Use
from routekeeper.dialects import own_kinds
from routekeeper.dialects.contract.faults import Fault, error_if, quoted
from routekeeper.dialects.contract.own_routes import OwnReader
from routekeeper.routing.route import Backend, Route, Rule

_CONTROLLERS = (kinds.DEPLOYMENT, kinds.DAEMON_SET)


class OwnKindSubject(Subject):
    kinds = tuple(own_kinds.DIALECT_OF_KIND)
    reader: OwnReader

    def __init__(self, snapshot: Snapshot, route: Route) -> None:
        assert isinstance(route.view, views.Resource)
        reader = own_kinds.reader_for(snapshot, route)
        super().__init__(snapshot, reader.judged_route(), reader)

    @property
    def is_judged(self) -> bool:
        return self.reader.is_judged

    def _use(self, group: list[tuple[Rule, Backend]]) -> Use:
        use = super()._use(group)
        return use._replace(is_idle=self.reader.can_do_without(use.backend, use.rules, use.is_idle))


@rule(OwnKindSubject, Stage.ATTACHMENT)
def passed_over(subject: OwnKindSubject) -> Iterator[Fault]:
    snapshot, reader = subject.snapshot, subject.reader
    if why := own_kinds.serving(snapshot, reader.route, reader.install.dialect).refusal:
        stated = reader.class_of(reader.route)
        yield Fault(
            "ClassNotFound" if stated else "ClassMissing",
            f"No {reader.title} in view reads this {subject.view.kind}, which has "
            f"{f'the class {quoted(stated)}' if stated else 'no class'}: {why}.",
            ("spec", "ingressClassName"),
            error_if(all(snapshot.proves_absence(kind) for kind in _CONTROLLERS)),
            drops="ingress",
        )


@rule(OwnKindSubject, Stage.SCHEMA)
def rejections(subject: OwnKindSubject) -> Iterable[Fault]:
    return subject.reader.rejections()


@rule(OwnKindSubject, Stage.SETTINGS)
def controllers_own(subject: OwnKindSubject) -> Iterable[Fault]:
    return subject.reader.faults()

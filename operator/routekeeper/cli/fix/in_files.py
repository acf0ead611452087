"""`fix` on files."""

import itertools
from collections.abc import Mapping

from routekeeper.cli.fix import patches
from routekeeper.cli.fix.report import Report
from routekeeper.cli.sources import Loaded
from routekeeper.cluster import loose, views
from routekeeper.cluster.views import Json, Key
from routekeeper.diagnosis import engine, survey
from routekeeper.diagnosis.findings import Finding
from routekeeper.errors import RoutekeeperError
from routekeeper.manifests.editing import editor
from routekeeper.manifests.model import Document, Source
from routekeeper.repair.plan import Plan, Planner, Step

_MOST_MISFITS = 5
"""Each costs a new plan. An object with more fixes that its file cannot take gets none."""


def run(loaded: Loaded, *, unsafe: bool, write: bool) -> Report:
    plan, texts = _plan(loaded, unsafe)
    report = Report(plan, write)
    for source, text in texts.items():
        report.diff += patches.of_text(source.name, source.text, text)
    if write:
        # All files are checked before one is written, as a fix may span two.
        for source, text in texts.items():
            editor.check_writable(source)
            editor.encode(source, text)
        saved = set()
        try:
            for source, text in texts.items():
                editor.save(source, text)
                saved.add(source)
        except RoutekeeperError as error:
            report.failures.append(str(error))
        report.applied = [
            s for s in report.planned if all(_home(loaded, s, key).source in saved for key in s.after)
        ]
    return report


def _plan(loaded: Loaded, unsafe: bool) -> tuple[Plan, dict[Source, str]]:
    """Only trying shows whether a file can take an edit. The plan is made again without those that fail."""
    frozen = {
        key: f"{document.source.name} is built by kustomize, so make the change in its sources"
        for key, document in loaded.documents.items()
        if document.source.built
    }
    misfits: dict[str, str] = {}

    def hold(route: views.View, finding: Finding) -> str:
        assert finding.fix
        # A new object goes into the route's file.
        keys = (edit.target if edit.target in loaded.documents else route.key for edit in finding.fix.edits)
        return misfits.get(_edits(finding)) or next((frozen[key] for key in keys if key in frozen), "")

    planner = Planner(loaded.snapshot, engine.diagnose, loaded.raw, hold, unsafe)
    keys = {document: key for key in loaded.documents for document in _definitions(loaded, key)}
    for attempt in itertools.count():
        plan = planner.plan(route.key for route in survey.routes_in(loaded.snapshot, loaded.scope))
        texts, refused = _rewritten(loaded, plan)
        if not refused:
            break
        for document, cause in refused.items():
            if attempt < _MOST_MISFITS and (step := _first_misfit(plan, keys[document], document)):
                misfits[_edits(step.finding)] = cause
            else:
                frozen[keys[document]] = cause
    return plan, texts


def _edits(finding: Finding) -> str:
    """As text, because an edit's value may be a mapping."""
    assert finding.fix
    return repr(finding.fix.edits)


def _first_misfit(plan: Plan, key: Key, document: Document) -> Step | None:
    for step in plan.steps:
        if not step.held and (body := step.after.get(key)):
            try:
                editor.rewrite(document.source, {document: body})
            except editor.Uneditable:
                return step
    return None


def _rewritten(loaded: Loaded, plan: Plan) -> tuple[dict[Source, str], Mapping[Document, str]]:
    changed: dict[Source, dict[Document, Json]] = {}
    added: dict[Source, dict[Key, Json]] = {}
    for step in plan.steps:
        for key in () if step.held else step.after:
            home, body = _home(loaded, step, key), plan.bodies[key]
            assert body
            changed.setdefault(home.source, {})
            if key in loaded.documents:
                for each in _definitions(loaded, key):
                    changed.setdefault(each.source, {})[each] = body
            elif not any(key in others for others in added.values()):
                added.setdefault(home.source, {})[key] = _beside(home, body)
    texts = {}
    refused: dict[Document, str] = {}
    for source, documents in changed.items():
        try:
            texts[source] = editor.rewrite(source, documents, list(added.get(source, {}).values()))
        except editor.Uneditable as error:
            refused |= {each: f"{source.name}:{each.line()}: {cause}" for each, cause in error.causes.items()}
    return texts, refused


def _definitions(loaded: Loaded, key: Key) -> list[Document]:
    """The one that was judged, and its exact copies in other places."""
    judged = loaded.documents[key]
    return [
        judged,
        *(each for each in loaded.copies.get(key, ()) if each.body == judged.body and not each.source.built),
    ]


def _home(loaded: Loaded, step: Step, key: Key) -> Document:
    return loaded.documents.get(key) or loaded.documents[step.finding.object]


def _beside(route: Document, body: Json) -> Json:
    """A route that names no namespace goes wherever it is applied, and its Service must go with it."""
    if loose.dig(route.body, "metadata").get("namespace"):
        return body
    return body | {
        "metadata": {name: value for name, value in body["metadata"].items() if name != "namespace"}
    }

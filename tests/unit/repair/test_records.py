import copy
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from routekeeper.cluster.views import Key
from routekeeper.diagnosis.findings import Edit, Finding, Fix, Severity
from routekeeper.repair import edits, records
from routekeeper.repair.records import State
from tests.unit.repair import scenes

KEY = Key("Ingress", "default", "front")
NAME = ("spec", "rules", 0, "http", "paths", 0, "backend", "service", "name")
START = datetime(2026, 1, 1, tzinfo=UTC)


def recorded(body, *steps, second=0):
    finding = Finding("ServiceNotFound", Severity.ERROR, KEY, "", fix=Fix("Mend.", True, steps))
    return records.pending(finding, "Service web", {KEY: body}, START + timedelta(seconds=second))


def undone(record, body):
    inverse = [change.inverse() for change in record.changes]
    return edits.apply(body, [change.edit(body) for change in inverse])


def test_a_record_survives_the_report():
    record = recorded(
        scenes.ingress(),
        Edit(KEY, "replace", NAME, "store"),
        Edit(KEY, "remove", ("spec", "ingressClassName")),
    )
    assert records.read(json.loads(json.dumps([record.to_json()])), KEY) == [record]


def test_an_undo_finds_its_path_after_rules_moved_and_spares_later_edits():
    steps = Edit(KEY, "replace", NAME, "store"), Edit(KEY, "add", (*edits.ANNOTATIONS, "ours"), "1")
    before = scenes.ingress()
    record = recorded(before, *steps)

    def edited_by_user(body):
        body = scenes.add_path(copy.deepcopy(body), "/new", "store")
        body["spec"]["rules"][0]["http"]["paths"].reverse()
        body["metadata"]["annotations"]["theirs"] = "2"
        return body

    after = edited_by_user(edits.apply(before, steps))
    assert record.holds({KEY: after})
    assert undone(record, after) == edited_by_user(before)


def test_a_later_repair_of_the_same_field_supersedes_the_earlier():
    first = replace(recorded(scenes.ingress(), Edit(KEY, "replace", NAME, "store")), state=State.APPLIED)
    second = recorded(scenes.ingress("store"), Edit(KEY, "replace", NAME, "web"), second=1)
    assert [each.state for each in records.completed([first, second], second)] == [
        State.SUPERSEDED,
        State.APPLIED,
    ]


def test_history_is_bounded_but_never_forgets_a_stop():
    history = []
    for second in range(30):
        record = recorded(scenes.ingress(), Edit(KEY, "replace", NAME, "store"), second=second)
        history = records.marked(history, record, State.APPLIED if second else State.UNDONE)
    assert [each.state for each in history] == [State.UNDONE] + [State.APPLIED] * records.KEPT


@pytest.mark.parametrize(
    "changes",
    [
        [{}],
        [{"object": "x", "path": "[]"}],
        [{"object": str(KEY), "path": "[-1]"}],
        [{"object": "Service/kube-system/dns", "path": "[]"}],
        [{"object": "Secret/default/key", "path": "[]"}],
    ],
)
def test_a_damaged_record_writes_nothing_and_stops_its_repair(changes):
    [record] = records.read([{"fault": "Service web", "state": "Applied", "changes": changes}], KEY)
    assert (record.state, record.changes) == (State.REVERTED, ())

"""Answers through a controller that the lab's controllers do not give."""

import pytest

from routekeeper.probe.model import Failure, Outcome
from routekeeper.probe.targets.checks import (
    ControllerResult,
    DirectResult,
)
from routekeeper.probe.verdicts import reachable, serving
from tests.unit.probe.examples import CHECK, CLIENT, OWN_404, TARGET, WELCOME, answer


def judged(direct, through, control=OWN_404, check=CHECK, **details):
    first = reachable.judge(check, check.target, DirectResult(direct), 0) if direct else None
    result = serving.judge(
        check, CLIENT, ControllerResult(through, False, control=control, direct=direct, **details), first
    )
    return result.holds, result.reason


@pytest.mark.parametrize(
    ("direct", "through", "options", "expected"),
    [
        pytest.param(answer(404), answer(404), {}, (True, "Served"), id="upstreams-404"),
        pytest.param(answer(404), OWN_404, {}, (False, "NotRouted"), id="controllers-404"),
        pytest.param(OWN_404, OWN_404, {}, (None, "Inconclusive"), id="the-same-404-from-both"),
        pytest.param(
            answer(200), answer(404, "text/html"), {}, (False, "NotRouted"), id="a-shorter-paths-404"
        ),
        pytest.param(
            answer(200), WELCOME, {"control": WELCOME}, (False, "NotRouted"), id="default-backend-200"
        ),
        pytest.param(answer(200), WELCOME, {}, (None, "Inconclusive"), id="other-content"),
        pytest.param(answer(200), answer(401), {}, (None, "Inconclusive"), id="login-at-the-controller"),
        pytest.param(answer(403), answer(200), {}, (True, "Served"), id="only-the-controller-is-allowed"),
        pytest.param(
            answer(200, "a/b", "etag"), answer(200, "a/b"), {}, (True, "Served"), id="header-stripped"
        ),
        pytest.param(answer(200), answer(503, "text/html"), {}, (False, "BadGateway"), id="controllers-503"),
        pytest.param(answer(503), answer(503), {}, (False, "UnexpectedStatus"), id="upstreams-503"),
        pytest.param(answer(200), Outcome(failure=Failure.CLOSED), {}, (False, "BadGateway"), id="reset"),
        pytest.param(
            answer(200),
            Outcome(failure=Failure.CLOSED),
            {"control": Outcome(failure=Failure.CLOSED)},
            (None, "ControllerNotReached"),
            id="wants-the-proxy-protocol",
        ),
        pytest.param(
            answer(200),
            answer(302, location="/"),
            {"looped": True, "has_cookie": True},
            (None, "Inconclusive"),
            id="cookie",
        ),
        pytest.param(
            answer(200), answer(302, location="/"), {"looped": True}, (False, "RedirectLoop"), id="loop"
        ),
        pytest.param(
            answer(200),
            answer(308, location="https://shop.test/"),
            {},
            (None, "Inconclusive"),
            id="no-https-port",
        ),
        pytest.param(
            None, OWN_404, {"check": CHECK._replace(target=None)}, (None, "Inconclusive"), id="pods-404"
        ),
        pytest.param(
            None,
            OWN_404,
            {"check": CHECK._replace(target=None, known_broken=True)},
            (False, "NotRouted"),
            id="404-with-a-known-fault",
        ),
        pytest.param(
            answer(503),
            answer(503),
            {"check": CHECK._replace(target=TARGET._replace(expect=(503,)))},
            (True, "Served"),
            id="expected-503",
        ),
    ],
)
def test_serving(direct, through, options, expected):
    assert judged(direct, through, **options) == expected

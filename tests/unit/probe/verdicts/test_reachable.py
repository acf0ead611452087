"""How failed direct requests are judged."""

import pytest

from routekeeper.probe.model import Failure, Outcome
from routekeeper.probe.targets.checks import (
    ControllerResult,
    DirectResult,
)
from routekeeper.probe.verdicts import reachable, serving
from tests.unit.probe.examples import CHECK, CLIENT, TARGET, answer


@pytest.mark.parametrize("failure", [each for each in Failure if each is not Failure.LOCAL])
def test_every_failure_has_a_reason_and_a_finished_message(failure):
    result = reachable.judge(CHECK, TARGET, DirectResult(Outcome(failure=failure)), 0)
    assert result.holds is False
    assert result.message.endswith(".")
    assert "{" not in result.message


def test_a_shortage_in_the_operator_blames_nobody():
    local = Outcome(failure=Failure.LOCAL)
    assert reachable.judge(CHECK, TARGET, DirectResult(local), 0) is None
    assert serving.judge(CHECK, CLIENT, ControllerResult(local, False), None) is None


@pytest.mark.parametrize(
    ("reply", "asked", "holds"),
    [
        (answer(400, "text/html"), True, False),
        (answer(400, "text/html"), False, True),
        (answer(400), True, True),
    ],
)
def test_nginxs_error_page_after_a_request_for_a_certificate_is_that_demand(reply, asked, holds):
    result = reachable.judge(
        CHECK, TARGET, DirectResult(Outcome(reply.reply, asked_for_certificate=asked)), 0
    )
    assert (result.holds, "client certificate" in result.message) == (holds, not holds)

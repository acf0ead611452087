"""Repairs across restarts, crashes and the operator's flags."""

import itertools
import time

from routekeeper.lab import consistently, eventually
from routekeeper.lab.faults import Fault
from routekeeper.lab.lab import OPERATOR_ACCOUNT
from tests.e2e import repairs
from tests.e2e.repairs import states_in
from tests.unit.repair import scenes

QUICK = ("--repair-grace", "0")

site = repairs.site


def test_a_rename_while_the_operator_was_down_is_followed_unless_repairs_are_off(lab, start_operator, site):
    operator = start_operator("--repair", "off", *QUICK)
    renamed, doubtful = (site().serve().until_remembered() for _ in range(2))
    renamed.rename()
    eventually(lambda: renamed.error["fix"]["safe"])
    consistently(lambda: not renamed.changes_by(operator) and not renamed.states)
    unseen = site().serve().until_remembered()
    operator.stop()

    unseen.rename()
    doubtful.rename("store", "outlet")
    lab.traefik.expect(unseen.host, status=404)
    operator = start_operator("--repair-grace", "1s")
    ready_at = time.time()
    lab.traefik.expect(unseen.host, upstream="shop")
    print(f"served again {time.time() - ready_at - 1:.2f} s after the grace period")
    renamed.until_states("Applied")
    assert not doubtful.changes_by(operator)


def test_the_cap_holds_repairs_back_and_safe_mode_needs_no_annotation(start_operator, site):
    operator = start_operator("--repair", "safe", "--repair-limit", "2", *QUICK)
    sites = [site().serve({}).until_remembered() for _ in range(3)]
    for each in sites:
        each.rename()

    def capped():
        return sorted(each.backend[0] for each in sites) == ["store", "store", "web"]

    eventually(lambda: capped() and operator.metric("routekeeper_repairs_total", result="throttled"))
    consistently(capped)


def test_killed_between_any_two_writes_it_ends_in_the_same_state_with_the_undo_intact(
    lab, start_operator, site
):
    """The longest repair: record, create a Service, patch the Ingress, close the record."""
    operator = start_operator(*QUICK)
    for survived in range(4):
        shop = site()
        lab.apply(scenes.deployment(), shop.namespace)
        ingress, _ = scenes.rancher_ingress(f"deployment:{shop.namespace}:shop", shop.namespace, shop.host)
        lab.apply(ingress, shop.namespace)
        before = shop.written
        eventually(lambda shop=shop: shop.error["fix"])
        writes = itertools.count()

        def die_in_time(request, writes=writes, survived=survived):
            old = {"object": request["oldObject"] or {}}
            of_the_repair = request["kind"]["kind"] != "IngressReport" or states_in(request) != states_in(old)
            if of_the_repair and next(writes) == survived:
                operator.kill()
                return False
            return True

        with shop.admission(die_in_time):
            lab.patch(
                "Namespace",
                shop.namespace,
                None,
                {"metadata": {"annotations": {"routekeeper.io/repair": "all"}}},
            )
            eventually(lambda: not operator.running)
        assert shop.states == ["Pending"][:survived]
        assert bool(lab.find("Service", "shop", shop.namespace)) == (survived >= 2)
        assert (shop.backend[0] == "shop") == (survived >= 3)

        operator.start()
        shop.until_states("Applied")
        lab.traefik.expect(shop.host, upstream="shop")
        assert shop.run("undo", "front").returncode == 0
        assert shop.written == before
        assert not lab.find("Service", "shop", shop.namespace)


def test_nothing_is_written_from_a_cache_that_is_not_full_or_is_behind(lab, proxy, start_operator, site):
    kubeconfig = lab.kubeconfig(account=OPERATOR_ACCOUNT, server=proxy.url)
    operator = start_operator(*QUICK, kubeconfig=kubeconfig)
    early, behind = site().serve().until_remembered(), site().serve({}).until_remembered()
    behind.rename()
    eventually(lambda: behind.error["fix"])
    operator.stop()

    early.rename()
    proxy.calls.clear()
    proxy.decide = lambda call: 503 if call.resource == "statefulsets" else None
    operator.start(wait=False)
    eventually(lambda: {"ingresses", "services", "ingressreports", "endpointslices"} <= proxy.watching())
    consistently(lambda: not operator.writes(early.namespace, events=True), duration=2)
    # The repair that follows also loses the answer to its patch.
    lost = iter([Fault.LOSE_ANSWER])
    proxy.decide = lambda call: next(lost, None) if call.is_write and call.resource == "ingresses" else None
    early.until_states("Applied")
    assert early.changes_by(operator) == ["ingresses"]

    proxy.delayed = {"services", "endpointslices"}
    behind.add_service("web")
    lab.patch("Namespace", behind.namespace, None, {"metadata": {"annotations": repairs.OPT_IN}})
    eventually(
        lambda: sum((c.resource, c.namespace) == ("ingresses", behind.namespace) for c in proxy.calls) >= 2
    )
    proxy.delayed = set()
    eventually(lambda: not behind.error)
    assert (behind.states, behind.changes_by(operator)) == ([], [])

"""Two replicas under constant work: the standby takes over in time, and there are never two writers."""

import itertools
import signal
import threading
import time
from datetime import datetime

import pytest

from routekeeper.lab import consistently, eventually
from routekeeper.lab.faults import Fault
from tests.e2e import installs

LEASE = ("Lease", "routekeeper", "routekeeper-system")
ELECT = ("--no-probe", "--leader-elect", "--lease-name=routekeeper")


def leads(operator):
    return operator.metric("routekeeper_leader") == 1


class Pair:
    """Each replica has its own account, so that the API server's audit log tells their writes apart."""

    def __init__(self, lab, start_operator, server):
        self.lab = lab
        lab.delete(*LEASE)
        replicas = []
        for name, url in (("first", server), ("second", None)):
            account = installs.twin_account(lab, name)
            kubeconfig = lab.kubeconfig(account=account, server=url, namespace="routekeeper-system")
            replicas.append(start_operator(*ELECT, account=account, kubeconfig=kubeconfig))
            eventually(replicas[0].writes if url else lambda: True)
        self.leader, self.standby = replicas

    def takeover(self):
        """When the standby got the Lease. Returns once it is writing."""
        eventually(self.standby.writes, "the standby to write")
        return datetime.fromisoformat(self.lab.get(*LEASE)["spec"]["acquireTime"]).timestamp()

    def assert_the_old_leader_never_wrote_after(self, moment):
        assert max(write.time for write in self.leader.writes(events=True)) < moment
        assert min(write.time for write in self.standby.writes(events=True)) >= moment


@pytest.fixture
def busy(lab, worlds):
    """Keeps editing a route, so that whoever believes that it leads has something to write.

    Gives a lock that pauses the edits.
    """
    namespace, done, pause = worlds.new(), threading.Event(), threading.Lock()

    def edit():
        for port in itertools.count(1000):
            rule = {"external": {"url": f"http://{worlds.partner}:{port}"}}
            with pause:
                worlds.apply(namespace, {"hosts": ["busy.example.com"], "rules": [rule]})
            if done.wait(0.2):
                return

    editor = threading.Thread(target=edit)
    editor.start()
    yield pause
    done.set()
    editor.join()


@pytest.fixture
def pair(lab, start_operator, proxy, busy):
    pair = Pair(lab, start_operator, proxy.url)
    assert leads(pair.leader)
    assert not leads(pair.standby)
    return pair


def test_the_standby_is_warm_and_silent_and_takes_over_within_3_s_of_sigterm(pair):
    assert pair.standby.get("/readyz").status == 200
    pair.lab.delete(*LEASE)  # Not even that makes two leaders.
    consistently(lambda: not pair.standby.writes(events=True), "a silent standby", 2)
    eventually(lambda: pair.lab.get(*LEASE))
    assert pair.leader.metrics("routekeeper_route_condition")
    assert not pair.standby.metrics("routekeeper_route_condition")
    stopped = time.time()
    assert pair.leader.stop() == 0
    taken = pair.takeover()
    assert taken - stopped < 3
    pair.assert_the_old_leader_never_wrote_after(taken)
    assert "Traceback" not in pair.leader.log()


def test_takeover_within_20_s_of_kill(pair):
    killed = time.time()
    pair.leader.kill()
    assert pair.takeover() - killed < 20
    assert pair.standby.writes()[0].time - killed < 20


def test_a_frozen_leader_writes_nothing_when_it_thaws(pair, busy):
    with busy:
        # Frozen between two writes. No client can take back one that it is in the act of sending.
        eventually(lambda: time.time() - pair.leader.writes(events=True)[-1].time > 1)
        pair.leader.signal(signal.SIGSTOP)
    taken = pair.takeover()
    pair.leader.signal(signal.SIGCONT)
    consistently(lambda: leads(pair.standby), duration=3)
    assert not leads(pair.leader)
    pair.assert_the_old_leader_never_wrote_after(taken)


def test_a_leader_cut_off_from_its_lease_stops_in_time_and_can_lead_again(pair, proxy):
    # Harder than a full partition: only the Lease is out of reach, so nothing else stops its writes.
    proxy.decide = lambda call: Fault.HANG if call.resource == "leases" else None
    taken = pair.takeover()
    proxy.decide = lambda _: None
    proxy.cut_watches()
    consistently(lambda: leads(pair.standby) and not leads(pair.leader), duration=3)
    pair.assert_the_old_leader_never_wrote_after(taken - 2)
    assert not pair.leader.metrics("routekeeper_route_condition")

    before = len(pair.leader.writes())
    pair.standby.stop()
    eventually(lambda: len(pair.leader.writes()) > before and leads(pair.leader))


def test_shards_lead_side_by_side_each_with_its_own_lease(lab, worlds, start_operator):
    east, west, neither = (worlds.new() for _ in range(3))
    home = lab.kubeconfig(namespace=neither)
    shards = [
        start_operator("--no-probe", "--leader-elect", "--namespace", name, kubeconfig=home)
        for name in (east, west)
    ]
    for namespace in (neither, east, west):
        worlds.apply(namespace, worlds.first())
    for namespace, shard in zip((east, west), shards, strict=True):
        lab.wait_for("ExternalRoute", "shop", namespace)
        assert leads(shard)
        assert {sample.labels["namespace"] for sample in shard.metrics("routekeeper_route_condition")} == {
            namespace
        }
    assert len(lab.list("Lease", neither)) == 2
    assert not lab.list("Ingress", neither)


def test_a_replica_that_may_not_use_its_lease_says_so_and_exits(lab, namespace, start_operator):
    operator = start_operator("--leader-elect", f"--lease-namespace={namespace}", wait=False)
    assert operator.wait() == 2
    assert "leases" in operator.log().splitlines()[-1]
    assert "Traceback" not in operator.log()

import asyncio
import sys

import pytest

from routekeeper.cluster import kinds
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.cluster.views import Key
from routekeeper.routing import sources
from routekeeper.runtime.reconcilers.work_queue import WorkQueue
from routekeeper.runtime.watch.cache import Cache

A, B, C = (Key("ExternalRoute", "default", name) for name in "abc")


def drain(queue):
    async def take_all():
        return [await queue.take() for _ in range(len(queue))]

    return asyncio.run(take_all())


def service(name, version, uid="1", port=80):
    metadata = {"namespace": "default", "name": name, "uid": uid, "resourceVersion": str(version)}
    return {"metadata": metadata, "spec": {"ports": [{"port": port}]}}


def listed(*items, version):
    queue = WorkQueue()
    cache = Cache(Snapshot(), queue)
    stream = cache.add_stream(kinds.SERVICE, None)
    relist(cache, stream, *items, version=version)
    return cache, stream, queue


def relist(cache, stream, *items, version):
    cache.stage(stream, {"metadata": {"resourceVersion": str(version)}, "items": items}, is_first=True)


def test_a_relist_finds_missed_deletions_and_keeps_newer_writes():
    cache, stream, queue = listed(service("gone", 1), service("stays", 2), version=2)
    for reader, name in ((A, "gone"), (B, "stays")):
        with cache.tracking(reader) as snapshot:
            snapshot.service("default", name)
    cache.learn(kinds.SERVICE, service("just-written", 9))
    relist(cache, stream, service("stays", 2), version=5)
    assert [each.name for each in cache.snapshot.services()] == ["just-written", "stays"]
    assert drain(queue) == [A]


def test_a_route_that_loses_a_child_passes_the_backlog_before_its_first_pass():
    child = service("child", 1)
    owner = {"apiVersion": kinds.EXTERNAL_ROUTE.api_version, "kind": C.kind, "name": C.name, "uid": "c"}
    child["metadata"]["ownerReferences"] = [owner]
    cache, stream, queue = listed(child, version=1)
    cache.learn(kinds.EXTERNAL_ROUTE, {"metadata": {"namespace": C.namespace, "name": C.name, "uid": "c"}})
    cache.reconciled_kinds = [C.kind]
    for key in (A, B, C):
        queue.add(key)
    cache.observe(stream, "DELETED", child | {"metadata": child["metadata"] | {"resourceVersion": "2"}})
    assert drain(queue) == [C, A, B]


@pytest.mark.parametrize("event", ["MODIFIED", "DELETED"])
def test_nothing_holds_on_to_an_outdated_version_of_a_route(event):
    def ingress(version):
        metadata = {"namespace": "default", "name": "shop", "uid": "1", "resourceVersion": str(version)}
        return {"metadata": metadata, "spec": {"rules": [{"host": f"v{version}.example.com"}]}}

    cache = Cache(Snapshot(), WorkQueue())
    stream = cache.add_stream(kinds.INGRESS, None)
    relist(cache, stream, ingress(1), version=1)
    old, unshared = cache.snapshot.get(Key("Ingress", "default", "shop")), object()
    sources.route_of(old)
    cache.observe(stream, event, ingress(2))
    assert sys.getrefcount(old) == sys.getrefcount(unshared)


def test_a_list_from_a_restored_backup_is_believed():
    cache, stream, _ = listed(service("a", 50, port=2), service("b", 60), version=60)
    relist(cache, stream, service("a", 5, port=1), version=10)
    assert [(each.name, each.ports[0].port) for each in cache.snapshot.services()] == [("a", 1)]


def test_late_events_undo_no_write():
    cache, stream, _ = listed(version=1)
    cache.learn(kinds.SERVICE, service("a", 7, uid="new", port=2))
    cache.observe(stream, "MODIFIED", service("a", 3, uid="old"))
    cache.observe(stream, "DELETED", service("a", 4, uid="old"))
    assert cache.snapshot.service("default", "a").uid == "new"


def test_a_deletion_that_overtakes_the_answer_to_a_write_is_not_lost():
    cache, stream, _ = listed(version=1)
    with cache.requesting(Key("Service", "default", "a")):
        cache.observe(stream, "DELETED", service("a", 3))
        cache.learn(kinds.SERVICE, service("a", 2))
    assert cache.snapshot.services() == []

"""The real Kopf runs against a scripted API server. These tests fail if it reads its answers in a new way."""

import asyncio
import contextlib
import json

import kopf
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from routekeeper.cluster import kinds
from routekeeper.cluster.snapshot import Snapshot
from routekeeper.kube.async_client import AsyncClient
from routekeeper.runtime.reconcilers.work_queue import WorkQueue
from routekeeper.runtime.watch.cache import Cache
from routekeeper.runtime.watch.kopf_adapter import KopfAdapter

LISTABLE = {"singularName": "", "verbs": ["list", "watch", "patch"]}
DISCOVERY = {
    "/api": {"versions": ["v1"]},
    "/api/v1": {
        "resources": [
            LISTABLE | {"name": "services", "kind": "Service", "namespaced": True},
            LISTABLE | {"name": "namespaces", "kind": "Namespace", "namespaced": False},
        ]
    },
    "/apis": {
        "groups": [
            {"name": "down.test", "preferredVersion": {"version": "v1"}, "versions": [{"version": "v1"}]}
        ]
    },
}


def service(name, version):
    return {"metadata": {"namespace": "a", "name": name, "uid": name, "resourceVersion": str(version)}}


def page(*items, version, more=""):
    return web.json_response(
        {"metadata": {"resourceVersion": str(version), "continue": more}, "items": items}
    )


def events(*pairs):
    return web.Response(
        text="".join(json.dumps({"type": what, "object": body}) + "\n" for what, body in pairs)
    )


def run_kopf(tmp_path, *answers):
    """Answers the lists and watches of Services in turn. Returns the queries, handled events and cached names."""
    answers, queries, handled, paths, is_over = list(answers), [], [], set(), asyncio.Event()

    async def serve(request):
        paths.add(request.path)
        if request.path != "/api/v1/services":
            return web.json_response(DISCOVERY.get(request.path, {}))
        query = request.query
        position = query.get("resourceVersion") or query.get("continue", "")
        queries.append(f"{'watch' if 'watch' in query else 'list'} {position}".strip())
        if not answers:
            is_over.set()
            await asyncio.Event().wait()
        return answers.pop(0)

    async def main():
        async with RawTestServer(serve) as server, asyncio.timeout(30):
            config = {
                "contexts": [{"name": "a", "context": {"cluster": "a"}}],
                "clusters": [{"name": "a", "cluster": {"server": str(server.make_url(""))}}],
            }
            (tmp_path / "config").write_text(json.dumps(config))
            client = AsyncClient(str(tmp_path / "config"), "a", lambda *_: None)
            cache = Cache(Snapshot(), WorkQueue())
            adapter = KopfAdapter(client, cache, [cache.add_stream(kinds.SERVICE, None)])

            @kopf.on.event("", "v1", "services", registry=adapter.registry)
            async def handle(event, name, **_):
                handled.append((event["type"], name))
                cache.observe_event(kinds.SERVICE, event)

            running = asyncio.create_task(adapter.run(asyncio.Event(), asyncio.Event()))
            await is_over.wait()
            await asyncio.sleep(0.1)
            running.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await running
            await client.session.close()
            assert cache.synced.is_set()
            assert "/apis/down.test/v1" not in paths
            return queries, handled, [each.name for each in cache.snapshot.services()]

    return asyncio.run(main())


def test_lists_go_to_the_cache_and_only_news_goes_to_the_handlers(tmp_path):
    queries, handled, cached = run_kopf(
        tmp_path,
        page(service("a", 1), version=2, more="next"),
        page(service("b", 2), version=2),
        events(("MODIFIED", service("b", 2)), ("ADDED", service("c", 3))),
    )
    assert queries == ["list", "list next", "watch 2", "watch 3"]
    assert (handled, cached) == ([("ADDED", "c")], ["a", "b", "c"])


def test_an_expired_watch_is_listed_again_which_finds_the_deletions(tmp_path):
    queries, _, cached = run_kopf(
        tmp_path,
        page(service("a", 1), service("b", 2), version=2),
        events(("ERROR", {"code": 410})),
        page(service("b", 2), version=9),
    )
    assert (queries, cached) == (["list", "watch 2", "list", "watch 9"], ["b"])


def test_a_list_whose_next_page_has_expired_begins_again(tmp_path):
    queries, _, cached = run_kopf(
        tmp_path,
        page(service("a", 1), version=2, more="next"),
        web.json_response({"kind": "Status", "code": 410}, status=410),
        page(service("b", 2), version=9),
    )
    assert (queries, cached) == (["list", "list next", "list", "watch 9"], ["b"])


@pytest.mark.parametrize(
    ("failure", "then"),
    [
        (lambda: events(("ERROR", {"code": 500})), ["list", "watch 9"]),
        (lambda: web.Response(text="<html>\n"), ["list", "watch 9"]),
        (lambda: web.Response(status=410), ["list", "watch 9"]),
        (lambda: web.Response(status=401), ["watch 2"]),
        (lambda: web.Response(status=400), ["watch 2"]),
    ],
    ids=["error event", "not JSON", "410", "401", "400"],
)
def test_no_failure_ends_a_watcher(tmp_path, failure, then):
    again = [page(service("a", 1), version=9)] if "list" in then else []
    queries, _, cached = run_kopf(tmp_path, page(service("a", 1), version=2), failure(), *again)
    assert (queries, cached) == (["list", "watch 2", *then], ["a"])

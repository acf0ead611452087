"""One route on each of the three data planes, and a client that keeps asking them."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from routekeeper.lab import authority, eventually, objects


def secret(name, **data):
    return objects.manifest(
        "v1", "Secret", name, data={key: authority.encode(text) for key, text in data.items()}
    )


def from_secret(header, name, key="token"):
    return {"name": header, "valueFrom": {"secretKeyRef": {"name": name, "key": key}}}


class Scene:
    def __init__(self, lab, namespace, sites, name):
        self.lab, self.namespace, self.sites, self.name = lab, namespace, sites, name

    def host(self, site):
        return f"{self.name}-{site.name}-{self.namespace}.example.com"

    def apply(self, *rules, reason="Ready", **spec):
        for site in self.sites:
            fields = {"hosts": [self.host(site)], "rules": list(rules)} | site.place | spec
            self.lab.apply(objects.external_route(f"{self.name}-{site.name}", **fields), self.namespace)
        return self.wait_for(reason) if reason else None

    def wait_for(self, reason):
        status = {"Ready": "True", "RelayStarting": "Unknown"}.get(reason, "False")
        names = (f"{self.name}-{site.name}" for site in self.sites)
        return [
            self.lab.wait_for("ExternalRoute", name, self.namespace, "Ready", status, reason, timeout=60)
            for name in names
        ]

    def get(self, path="/", **options):
        return [site.plane.get(self.host(site), path, **options) for site in self.sites]

    def expect(self, path="/", status=200, upstream=None, **options):
        return [site.plane.expect(self.host(site), path, status, upstream, **options) for site in self.sites]

    def delete(self):
        for site in self.sites:
            self.lab.delete("ExternalRoute", f"{self.name}-{site.name}", self.namespace)

    @contextlib.contextmanager
    def no_failed_request(self, path="/"):
        answers, failed, done = [], [], threading.Event()

        def poll(site):
            while not done.wait(0.05):
                answer = site.plane.get(self.host(site), path)
                answers.append(answer)
                if answer.status != 200 or "x-upstream" not in answer.headers:
                    failed.append(f"{datetime.now(UTC):%T.%f} {site.name}: {answer.status} {answer.headers}")

        with ThreadPoolExecutor(len(self.sites)) as pool:
            clients = [pool.submit(poll, site) for site in self.sites]
            try:
                yield
                enough = len(answers) + 30
                eventually(lambda: len(answers) >= enough, "more answers")
            finally:
                done.set()
            for each in clients:
                each.result()
        assert not failed, "\n".join(failed)

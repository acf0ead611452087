"""What every reconciler works with."""

from dataclasses import dataclass
from typing import Protocol

from routekeeper.cluster.views import Key
from routekeeper.runtime.client import Client
from routekeeper.runtime.config import Config
from routekeeper.runtime.reconcilers.passes import Passes
from routekeeper.runtime.reconcilers.work_queue import WorkQueue
from routekeeper.runtime.resolving import Resolver
from routekeeper.runtime.telemetry.events import Events
from routekeeper.runtime.telemetry.metrics import Metrics
from routekeeper.runtime.watch.cache import Cache
from routekeeper.runtime.writer import Writer


@dataclass(frozen=True)
class Services:
    config: Config
    client: Client
    cache: Cache
    queue: WorkQueue
    writer: Writer
    events: Events
    metrics: Metrics
    resolver: Resolver
    passes: Passes


class RetryError(Exception):
    """The pass did what it could, and should be repeated with a growing delay."""


class Reconciler(Protocol):
    async def reconcile(self, key: Key) -> float | None:
        """Brings one object, which may be gone, up to date. Returns the seconds until it is due again, if it is."""

"""Notices when something undoes the restore of a child again and again, and then makes the restores rare."""

import time
from dataclasses import dataclass

import orjson

from routekeeper.cluster import loose, views
from routekeeper.cluster.views import Json, Key
from routekeeper.dialects import registry
from routekeeper.planning import drift
from routekeeper.planning.changes import Change
from routekeeper.runtime.client import Client

_TOLERATED = 20
"""Restores of one child in a row."""
_TOLERATED_ALIKE = 5
"""Fewer if each undoes the very same edit, which no person would keep making."""
_PAUSES = (4.0, 8.0, 16.0)
_PEACE = 15.0
"""A restore that stands for this many seconds beyond its pause ends the count."""
_OWN_MANAGER = "routekeeper"


@dataclass(slots=True)
class Fight:
    is_deletion: bool
    """It is routekeeper that deletes the child."""
    wanted: int
    """A digest of the manifest. A write of another one, as when DNS has changed, is no restore."""
    rounds: int = 0
    patch: list[Json] | None = None
    rounds_alike: int = 0
    next_write: float = 0.0
    message: str = ""


class Fights:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._generations: dict[Key, tuple[str, int]] = {}
        self._fights: dict[Key, dict[Key, Fight]] = {}
        """By route, then by child."""

    def paused(self, route: views.View | None) -> dict[Key, Fight]:
        """The children that must not be written just now. An edit of the route is answered at once."""
        if route is None or route.key not in self._fights:
            return {}
        now, is_same = time.monotonic(), self._generations.get(route.key) == (route.uid, route.generation)
        fights = self._fights.get(route.key, {}) if is_same else {}
        if recent := {key: each for key, each in fights.items() if now < each.next_write + _PEACE}:
            self._fights[route.key] = recent
        else:
            self.forget(route.key)
        return {key: each for key, each in recent.items() if now < each.next_write}

    def contested(self, route: Key) -> dict[Key, Fight]:
        return {key: each for key, each in self._fights.get(route, {}).items() if each.message}

    async def count(self, route: views.View, change: Change) -> str | None:
        """Call it before the write. Says who is fighting, if this write is the last before a pause."""
        if change.action == "offer":
            return None
        self._generations[route.key] = (route.uid, route.generation)
        fights, wanted = self._fights.setdefault(route.key, {}), hash(orjson.dumps(change.manifest))
        if change.key not in fights or fights[change.key].wanted != wanted:
            fights[change.key] = Fight(change.action == "delete", wanted)
        fight = fights[change.key]
        fight.rounds += 1
        fight.rounds_alike = fight.rounds_alike + 1 if change.patch and change.patch == fight.patch else 1
        fight.patch, fight.next_write = change.patch, time.monotonic()
        excess = max(fight.rounds - _TOLERATED, fight.rounds_alike - _TOLERATED_ALIKE)
        if excess <= 0:
            return None
        fight.message = f"{await self._rival(change)} keeps {_deed(change)}: make it leave this object alone"
        fight.next_write += _PAUSES[min(excess, len(_PAUSES)) - 1]
        return fight.message

    def discount(self, route: Key, change: Change) -> None:
        """The write failed, so nobody will have to undo it."""
        self._fights.get(route, {}).pop(change.key, None)

    def forget(self, route: Key) -> None:
        self._fights.pop(route, None)
        self._generations.pop(route, None)

    async def _rival(self, change: Change) -> str:
        """The API server records who last set a field, but not who removed one or deleted an object."""
        key = change.key
        body = (
            await self._client.get(registry.KINDS[key.kind].path(key.namespace, key.name))
            if change.live
            else {}
        )
        entries = loose.mappings(loose.dig(body, "metadata").get("managedFields"))
        writes = [
            (
                loose.text(each.get("time")),
                each.get("manager") != _OWN_MANAGER,
                loose.text(each.get("manager")),
            )
            for each in entries
            if not each.get("subresource")
        ]
        _, is_other, name = max(writes, default=("", False, ""))
        return f"the field manager '{name}'" if is_other else "another controller or a second routekeeper"


def _deed(change: Change) -> str:
    if not change.live:
        return "deleting it"
    if not change.patch:
        return "creating it"
    changed = drift.differing_field(change.manifest, change.live) if change.manifest else None
    return f"changing {changed or 'metadata.ownerReferences'}"

"""The writes of a handover, and the way back from each."""

import time
from collections.abc import Sequence
from pathlib import Path

from routekeeper.api import conditions
from routekeeper.cli import terminal
from routekeeper.cli.handover.witness import Witness
from routekeeper.cli.inputs.loaded import Loaded
from routekeeper.cluster import kinds, loose, views
from routekeeper.cluster.views import Json, Key
from routekeeper.dialects import registry
from routekeeper.errors import RoutekeeperError
from routekeeper.manifests import dump
from routekeeper.migration.model import Move
from routekeeper.repair import managers

_PAUSE = 0.25
_STRIKES = 3
"""One failed request can be chance."""
_RESTORED_METADATA = ("name", "namespace", "labels", "annotations")


class NotServingError(RoutekeeperError):
    pass


class Handover:
    def __init__(self, loaded: Loaded, moves: Sequence[Move], timeout: float, watch: float) -> None:
        assert loaded.cluster
        self._cluster, self._moves, self._timeout, self._watch = loaded.cluster, moves, timeout, watch
        self._ingresses = [each for move in moves for each in move.ingresses]
        self._drafts = [each for move in moves for each in move.drafts]
        self._consent = {key: added for move in moves for key, added in move.consent.items()}
        self._as_found = {each.key: _restorable(loaded.raw(each.key) or {}) for each in self._ingresses}
        self._created: list[Json] = []
        self._annotated: list[Key] = []
        self._deleted: list[Key] = []

    def run(self, backup: Path, *, dns_moved: bool) -> bool:
        """False if the Ingresses had to be put back."""
        for ingress in self._ingresses:
            _refuse_managed(ingress)
        address = next((one for each in self._ingresses for one in each.addresses), None)
        witness = Witness((each for draft in self._drafts for each in draft.entries), address)
        if not witness.can_tell:
            terminal.warn(
                "the Ingress does not answer this machine, so only the route's conditions are watched"
            )
        may_delete = dns_moved or all(move.keeps_address for move in self._moves)
        if may_delete:
            self._save(backup)
        try:
            self._start()
            self._wait_until_ready()
            self._watch_serving(witness)
            if not may_delete:
                terminal.write(
                    f"The route serves at {self._address() or 'an address of its own'}. Point DNS there, wait out the"
                    " old TTL, and run this command again with --dns-moved."
                )
                return True
            self._delete_ingresses()
            self._watch_serving(witness)
        except (RoutekeeperError, KeyboardInterrupt) as error:
            terminal.warn(f"going back, because {error or 'the command was interrupted'}")
            self._go_back()
            if not isinstance(error, NotServingError):
                raise
            return False
        self._say_done(backup)
        return True

    def _save(self, backup: Path) -> None:
        text = dump.dump_all(self._as_found.values())
        if backup.exists() and backup.read_text() != text:
            raise RoutekeeperError(
                f"{backup} exists and holds something else: name another file with --backup"
            )
        backup.write_text(text)

    def _start(self) -> None:
        for draft in self._drafts:
            _, namespace, name = draft.key
            if self._cluster.get(kinds.EXTERNAL_ROUTE, namespace, name):
                # It is left from an earlier run, and may have been edited on purpose since.
                terminal.write(f"{draft.key} exists already, and stays as it is.")
            else:
                self._created.append(self._cluster.create(kinds.EXTERNAL_ROUTE, namespace, draft.manifest))
                terminal.write(f"Created {draft.key}.")
        for key, added in self._consent.items():
            patch = {"metadata": {"annotations": dict(added)}}
            self._cluster.patch(registry.KINDS[key.kind], key.namespace, key.name, patch)
            self._annotated.append(key)

    def _routes(self) -> list[Json]:
        found = [self._cluster.get(kinds.EXTERNAL_ROUTE, *each.key[1:]) for each in self._drafts]
        if None in found:
            raise NotServingError("somebody has deleted the route")
        return [each for each in found if each]

    def _address(self) -> str | None:
        return next(iter(loose.texts(loose.dig(self._routes()[0], "status").get("addresses"))), None)

    def _objection(self) -> str | None:
        for route in self._routes():
            name, status = route["metadata"]["name"], loose.dig(route, "status")
            if status.get("observedGeneration") != route["metadata"]["generation"]:
                return f"no operator has acted on route {name}"
            found = conditions.by_type(status)
            ready, serving = found.get("Ready", {}), found.get("Serving", {})
            failing = serving if ready.get("status") == "True" else ready
            if failing is ready or serving.get("status") == "False":
                return f"route {name} is {failing.get('reason')}: {failing.get('message')}"
        return None

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + self._timeout
        while objection := self._objection():
            if time.monotonic() > deadline:
                raise NotServingError(f"after {self._timeout:g} s, {objection}")
            time.sleep(_PAUSE)

    def _watch_serving(self, witness: Witness) -> None:
        """Ready says that the children are written. The controller takes a moment more to load them."""
        deadline, strikes = time.monotonic() + self._watch, 0
        while True:
            objection = self._objection() or next(witness.complaints(self._address()), None)
            strikes = strikes + 1 if objection else 0
            # While the Ingress is there, a controller that is slow to load the route costs no request.
            is_patient = not self._deleted and time.monotonic() < deadline
            if objection and strikes >= _STRIKES and not is_patient:
                raise NotServingError(objection)
            if not objection and time.monotonic() >= deadline:
                return
            time.sleep(_PAUSE if objection else min(1, self._watch))

    def _delete_ingresses(self) -> None:
        for key in self._as_found:
            kind = registry.KINDS[key.kind]
            if not (stored := self._cluster.get(kind, key.namespace, key.name)):
                continue
            if _restorable(stored) != self._consenting(key):
                raise NotServingError(f"somebody has changed {key} meanwhile")
            self._cluster.delete(
                kind, key.namespace, key.name, {"resourceVersion": stored["metadata"]["resourceVersion"]}
            )
            self._deleted.append(key)
            terminal.write(f"Deleted {key}.")

    def _consenting(self, key: Key) -> Json:
        body = self._as_found[key]
        annotations = {**body["metadata"].get("annotations", {}), **self._consent[key]}
        return body | {"metadata": body["metadata"] | {"annotations": annotations}}

    def _go_back(self) -> None:
        """The Ingress returns with its consent, without which an admission webhook may refuse it."""
        for key in self._deleted:
            self._cluster.create(registry.KINDS[key.kind], key.namespace, self._consenting(key))
            terminal.write(f"Put {key} back.")
        for route in self._created:
            namespace, name, uid = (route["metadata"][each] for each in ("namespace", "name", "uid"))
            if self._cluster.get(kinds.EXTERNAL_ROUTE, namespace, name):
                self._cluster.delete(kinds.EXTERNAL_ROUTE, namespace, name, {"uid": uid})
                terminal.write(f"Deleted ExternalRoute/{namespace}/{name}.")
        for key in self._annotated if len(self._created) == len(self._drafts) else ():
            before = self._as_found[key]["metadata"].get("annotations", {})
            patch = {"metadata": {"annotations": {name: before.get(name) for name in self._consent[key]}}}
            self._cluster.patch(registry.KINDS[key.kind], key.namespace, key.name, patch)

    def _say_done(self, backup: Path) -> None:
        terminal.write(f"The route serves. What was deleted is saved in {backup}.")
        if unused := [str(key) for move in self._moves for key in move.unused_services]:
            terminal.write(f"No route uses {', '.join(unused)} now. Delete that unless Pods use it by name.")


def _restorable(body: Json) -> Json:
    metadata = {name: body["metadata"][name] for name in _RESTORED_METADATA if name in body["metadata"]}
    return {name: value for name, value in body.items() if name != "status"} | {"metadata": metadata}


def _refuse_managed(ingress: views.Ingress) -> None:
    manager = managers.manager_of(ingress)
    release = managers.helm_release(ingress)
    if manager or release:
        advice = (
            manager.advice(ingress.key)
            if manager
            else f"Helm release {release} has {ingress.key}: change its chart"
        )
        raise RoutekeeperError(f"{advice}. `routekeeper import` prints the route for it")

"""A real controller, running in the lab."""

import itertools
import shlex
from typing import Any

from conformance.launchers.base import ADDRESS, NAMESPACE, Launcher
from routekeeper.lab import Response, objects
from routekeeper.lab.cluster import Object
from routekeeper.lab.data_plane import DataPlane

# The proxy is the controller's child. A process namespace of their own makes both end with the lab.
_CONTAINED = ("unshare", "--pid", "--mount-proc", "--kill-child")


class Controller(DataPlane):
    def __init__(self, launcher: Launcher) -> None:
        self.launcher, self.lab = launcher, launcher.lab
        self.address, self.ingress_class = ADDRESS, launcher.class_name
        self.versions = launcher.versions()
        self.asked: dict[str, None] = {}
        """The URLs of the plain GET requests so far, in order."""
        self._canaries = itertools.count()
        self.lab.apply(objects.manifest("v1", "Namespace", NAMESPACE))
        command = launcher.prepare()
        launcher.announce()
        self.lab.apply(self._workload(command), NAMESPACE)
        steps = [*map(self._overlay, launcher.overlaid), *launcher.steps, ["exec", *command]]
        script = " && ".join(map(shlex.join, steps))
        folder = launcher.programs if launcher.needs else launcher.scratch
        contained = [*launcher.entrance, *_CONTAINED, f"--wd={folder}", "sh", "-c", script]
        super().__init__(contained, self.lab.folder / f"{launcher.name}.log", launcher.environment)

    def start(self) -> "Controller":
        self.lab.adopt(self)
        self.lab.backend("canary", NAMESPACE)
        self.spawn()
        self.launcher.start_proxy()
        self.settle()
        return self

    def settle(self) -> None:
        """Returns once the controller serves a new host, by when it has read what was written before."""
        self.launcher.follow_cluster()
        for _ in range(self.launcher.canaries):
            self._serve_canary(f"canary-{next(self._canaries)}.lab.test")

    def _serve_canary(self, host: str) -> None:
        self.lab.apply(self.launcher.canary(host), NAMESPACE)
        self.wait_until(lambda: DataPlane.get(self, host).headers.get("x-upstream") == "canary", 120)

    def get(self, host: str, path: str = "/", **options: Any) -> Response:
        if options.keys() <= {"scheme"} and "delay=" not in path:
            self.asked[f"{options.get('scheme', 'http')}://{host}{path}"] = None
        return super().get(host, path, **options)

    def _overlay(self, folder: str) -> list[str]:
        upper, work = (self.launcher.scratch / f"{start}{folder.strip('/')}" for start in ("", "work/"))
        for each in (upper, work):
            each.mkdir(parents=True, exist_ok=True)
        layers = f"lowerdir={folder},upperdir={upper},workdir={work}"
        return ["mount", "-t", "overlay", "overlay", "-o", layers, folder]

    def _workload(self, command: list[str]) -> Object:
        """By this routekeeper knows the controller's release and flags. It starts nothing."""
        launcher, labels = self.launcher, {"app": "controller"}
        release = next(iter(self.versions.values()))
        paths = (str(self.lab.folder), str(launcher.programs))
        flags = [each for each in command[1:] if not any(path in each for path in paths)]
        container = {"name": "controller", "image": f"{launcher.image}:v{release}", "args": flags}
        template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
        spec = {"selector": {"matchLabels": labels}, "template": template}
        return objects.manifest("apps/v1", "Deployment", "controller", spec=spec)

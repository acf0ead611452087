"""What the suite needs to know of a controller."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import yaml

from routekeeper.errors import RoutekeeperError
from routekeeper.lab import Lab, objects
from routekeeper.lab.cluster import Object

ADDRESS = "10.200.2.1"
"""Where the controller listens, on ports 80 and 443."""
NAMESPACE = "controller"
CLIENTS, STRANGERS = "10.200.0.0/16", "192.0.2.0/24"
"""A range that holds the suite's own address, and one that does not."""

ENVOY_FLAGS = (
    "--concurrency",
    "1",
    "--disable-hot-restart",
    "-l",
    "warn",
    "--drain-time-s",
    "1",
    "--service-node",
    "lab",
)

Annotations = Mapping[str, str]


@dataclass(frozen=True)
class Effect:
    """How to see that an allowed annotation works. The same route without the key must answer otherwise."""

    value: str
    status: int = 200
    header: tuple[str, str] | None = None
    """A response header, and text that it must hold."""
    beside: Annotations = field(default_factory=dict)
    """Other keys that both routes have."""
    scheme: str = "https"
    method: str = "GET"
    body: bytes = b""
    requests: int = 1
    """How many are sent side by side. The last status in numerical order counts."""
    pause: float = 0
    """Seconds to wait before one more request, which then counts instead."""


class Launcher:
    name: ClassVar[str]
    """Of its folder of programs, its recording and its column in docs/support.md."""
    dialect: ClassVar[str]
    needs: ClassVar[Mapping[str, str]]
    """The files that the user provides, each with what it is."""
    version_commands: ClassVar[Mapping[str, Sequence[str]]]
    """By title, a command that prints a version: first the controller's, then its proxy's."""
    image: ClassVar[str]
    class_name: ClassVar[str]
    class_controller: ClassVar[str]
    prefix: ClassVar[str] = ""
    """Of its annotations. The keys below are given without it."""
    overlaid: ClassVar[Sequence[str]] = ()
    """Folders that it writes to, such as `/etc`. It sees `scratch/etc` laid over that, and writes there."""
    effects: ClassVar[Mapping[str, Effect]] = {}
    unseen_keys: ClassVar[Sequence[str]] = ()
    """Allowed keys whose effect a client cannot see, such as those for logs and buffers."""
    passthrough: ClassVar[Annotations] = {}
    """What turns TLS passthrough on for an Ingress, where an Ingress can have it."""
    upstream_tls: ClassVar[Sequence[tuple[Annotations, Annotations]]] = (({}, {}),)
    """Right and wrong ways to reach an HTTPS upstream on port 443, as keys of an Ingress and of its Service."""
    other_keys: ClassVar[Sequence[Annotations]] = ({"note": "none"},)
    """Keys that people put on an Ingress, harmless or not."""
    matching_keys: ClassVar[Sequence[Annotations]] = ()
    """Keys that change which rule gets a request."""
    refused_cases: ClassVar[Mapping[str, str]] = {}
    """The traffic tests whose route the dialect refuses, each with words from the refusal."""
    on_gateway: ClassVar[bool] = False
    passthrough_port: ClassVar[int] = 443
    negotiates_http2: ClassVar[bool] = False
    """It offers HTTP/2 to an HTTPS upstream, whatever the route says."""
    serves_every_host_over_https: ClassVar[bool] = False
    pause_between_changes: ClassVar[float] = 0
    """In seconds, for a controller that would miss a change of endpoints that follows another too closely."""
    serves_external_names: ClassVar[bool] = True
    serves_classless: ClassVar[bool] = False
    lacks_sni_on_ingresses: ClassVar[bool] = False
    """No annotation sets SNI, so a repair can reach only an upstream that does without."""
    canaries: ClassVar[int] = 1
    """How many new hosts must be served in turn. Two, where one may be served before the proxy has reloaded."""
    lowest_refusal: ClassVar[int] = 500
    """The lowest status that a path without a backend may get, as for a moment during a reload."""
    handshake_failure: ClassVar[int] = 503
    """The status when an upstream's certificate is rejected."""

    def __init__(self, lab: Lab, programs: Path) -> None:
        self.lab, self.programs = lab, programs
        self.scratch = lab.folder / self.name
        self.scratch.mkdir()
        self.environment = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "POD_NAMESPACE": NAMESPACE}
        self.roots = self.scratch / "roots.pem"
        """Stands for the public roots, where a proxy has its own."""
        self.environment["SSL_CERT_FILE"] = str(self.roots)
        self.entrance: list[str] = []
        """A command that runs the controller's, in a network of its own."""
        self.steps: list[list[str]] = []
        """Commands that run before the controller's, in its mount namespace."""

    def prepare(self) -> list[str]:
        """Makes what the controller needs, and returns its command. That runs in the folder of programs."""
        raise NotImplementedError

    def announce(self) -> None:
        """Makes the class by which routes ask for the controller."""
        self.lab.apply(objects.ingress_class(self.class_name, self.class_controller))

    def start_proxy(self) -> None:
        """For a proxy that can start only once the controller runs."""

    def follow_cluster(self) -> None:
        """Called before the suite waits for the controller, for what the lab itself does not do."""

    def tame(self, ingress: Object) -> None:
        """Takes out of a seeded Ingress what would stop the controller from loading the others."""

    def in_own_kind(self, ingress: Object) -> list[Object]:
        """That Ingress, for a controller that reads Ingresses."""
        return [ingress]

    def canary(self, host: str) -> list[Object]:
        """What leads that host to Service `canary`, in the kind that routekeeper writes for the controller."""
        return self.in_own_kind(objects.ingress("canary", host, "canary", 80, self.class_name))

    def versions(self) -> dict[str, str]:
        return {title: self._version(*command) for title, command in self.version_commands.items()}

    def install_crds(self) -> None:
        files = sorted((self.programs / "crds").glob("*.yaml"))
        bodies = (body for file in files for body in yaml.load_all(file.read_text(), yaml.CSafeLoader))
        self.lab.install_crds(filter(None, bodies))

    def configure(self, name: str, data: Mapping[str, str]) -> str:
        """Makes a ConfigMap, and returns its `namespace/name`."""
        self.lab.apply(objects.manifest("v1", "ConfigMap", name, data=dict(data)), NAMESPACE)
        return f"{NAMESPACE}/{name}"

    def run(self, program: str, *arguments: str) -> str:
        command, environment = [str(self.programs / program), *arguments], os.environ | self.environment
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
        )
        if done.returncode and not re.search("-v$|version$", arguments[-1]):
            raise RoutekeeperError(f"{program} {arguments[0]} failed: {done.stdout.strip()}")
        return done.stdout

    def _version(self, program: str, *arguments: str) -> str:
        printed = self.run(program, *arguments)
        if not (found := re.search(r"\d+\.\d+\.\d+", printed)):
            raise RoutekeeperError(f"{self.programs / program} does not name its release: {printed.strip()}")
        return found[0]

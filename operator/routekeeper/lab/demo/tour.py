"""What the demo's steps share: the lab, the operator, and ways to show a command and its real output."""

import json
import shlex
import subprocess
import sys
from dataclasses import dataclass, field

import yaml
from rich.console import Console
from rich.padding import Padding
from rich.syntax import Syntax
from rich.text import Text

from routekeeper.errors import RoutekeeperError
from routekeeper.lab.cluster import Object
from routekeeper.lab.lab import Lab
from routekeeper.lab.operators import Operator
from routekeeper.lab.upstreams import Upstream

NAMESPACE = "default"
SHOP = "shop.example.com"


@dataclass
class Tour:
    lab: Lab
    operator: Operator
    partner: Upstream
    console: Console = field(default_factory=lambda: Console(highlight=False))

    def say(self, text: str) -> None:
        self.console.print()
        self.console.print(Text(text), width=min(self.console.width, 100))

    def publish(self, host: str) -> None:
        """Points a name at Traefik, so that curl can be given a plain URL."""
        self.lab.dns.set(host, self.lab.traefik.address)

    def apply(self, text: str) -> list[Object]:
        """Shows YAML and applies it. The word LAB_CA stands for the lab's CA certificate."""
        code = Syntax(text.strip(), "yaml", theme="ansi_dark", background_color="default")
        self.console.print(Padding(code, (1, 0, 0, 4), expand=False))
        documents = yaml.safe_load_all(text.replace("LAB_CA", json.dumps(self.lab.ca.pem)))
        return list(self.lab.apply(documents, NAMESPACE))

    def run(self, command: str, expect: str = "", status: int = 0) -> str:
        """Shows a kubectl, curl or routekeeper command and its output, which must contain `expect`."""
        self.console.print(Text(f"\n  $ {command}", "bold cyan"), soft_wrap=True)
        words = shlex.split(command)
        if words[0] == "routekeeper":
            words[:1] = [sys.executable, "-m", "routekeeper"]
        result = subprocess.run(
            words, env=self.lab.environment(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        for line in result.stdout.rstrip().splitlines():
            self.console.print(Text(f"  {line}"), soft_wrap=True)
        if result.returncode != status or expect not in result.stdout:
            raise RoutekeeperError(f"the demo expected status {status} and {expect!r} from: {command}")
        return result.stdout

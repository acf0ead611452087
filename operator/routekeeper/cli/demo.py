"""`routekeeper demo`."""

import importlib.util
import sys
from typing import Annotated

import typer

from routekeeper.errors import RoutekeeperError

_EXTRAS = ("rattler", "pyroute2", "trustme")


def demo(
    shell: Annotated[
        bool, typer.Option("--shell", help="Keep the lab open afterwards, in a shell with kubectl and curl.")
    ] = False,
) -> None:
    """Take a guided tour, on a real Kubernetes control plane and Traefik that run on this machine."""
    if sys.platform != "linux":
        raise RoutekeeperError("the lab needs Linux: run it in a virtual machine (Lima, Multipass, WSL 2)")
    if not all(importlib.util.find_spec(module) for module in _EXTRAS):
        raise RoutekeeperError(
            "the demo needs the `lab` extra: run `make demo`, or pip install '.[lab]', in a clone"
        )
    from routekeeper.lab.demo import main

    main.run(shell)

"""Prints docs/support.md, with the marks that the recordings justify."""

from conformance import launchers, recording
from conformance.launchers.base import Launcher
from routekeeper.dialects import registry
from routekeeper.planning import support


def column(launcher: type[Launcher]) -> support.Column:
    return support.Column(registry.named(launcher.dialect), launcher.class_controller)


def page() -> str:
    recorded = recording.load_all().items()
    return support.page(
        {name: support.Run(column(launchers.ALL[name]), run.release, run.cells) for name, run in recorded}
    )


if __name__ == "__main__":
    print(page(), end="")

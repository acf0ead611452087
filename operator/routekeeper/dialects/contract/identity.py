"""What identifies a dialect, and one installed controller that speaks it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from routekeeper.cluster.kinds import Kind


@dataclass(frozen=True, eq=False)
class Dialect:
    """Defined as `DIALECT` by each package here. Its `reading` and `writing` modules load on first use."""

    name: str
    title: str
    controllers: tuple[str, ...] = ()
    """IngressClass `spec.controller` values. A `/suffix` may follow."""
    class_names: tuple[str, ...] = ()
    """Class names that mean this controller by convention."""
    images: tuple[str, ...] = ()
    """How the repository of the controller's image ends."""
    annotation_prefixes: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = ()
    """The controller's own kinds that routekeeper reads or writes."""
    env_prefix: str | None = None
    """Environment variables with this prefix stand for flags."""
    env_separator: str = "-"
    config_files: tuple[str, ...] = ()
    """Paths that, if mounted, replace the flags. Such a program takes the first source that it finds."""
    reads_ingresses: bool = True
    external_name_switch: str = ""
    """The setting without which the controller refuses ExternalName Services."""

    def has_string(self, controller: str) -> bool:
        return any(f"{controller}/".startswith(f"{own}/") for own in self.controllers)


@dataclass(frozen=True)
class Controller:
    """What is known of the controller behind a class. None means not visible, which is not off."""

    dialect: Dialect
    version: tuple[int, ...] | None = None
    flags: Mapping[str, str] | None = field(default=None, hash=False)
    """Lower-case names without dashes in front. A bare switch has the value "true"."""
    namespace: str | None = None
    """Where its workload runs."""

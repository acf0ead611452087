"""The options that bound what a route may do, shared by the operator and by the commands that predict it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from routekeeper.planning.plan import Settings

UpstreamAllow = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CIDR|NAME",
        envvar="ROUTEKEEPER_UPSTREAM_ALLOW",
        help="An exception to the upstream policy. Names may hold *. Repeatable.",
    ),
]
UpstreamDeny = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CIDR|NAME",
        envvar="ROUTEKEEPER_UPSTREAM_DENY",
        help="Deny these upstreams too. Names may hold *. Repeatable.",
    ),
]
AnnotationAllow = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY",
        envvar="ROUTEKEEPER_ANNOTATION_ALLOW",
        help="Let spec.annotations set this key too. It may hold *. Repeatable.",
    ),
]


def listed(values: Iterable[str] | None) -> list[str]:
    """A repeatable option also takes its values with commas between them."""
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def route_settings(
    allow: list[str] | None,
    deny: list[str] | None,
    annotations: list[str] | None,
    cluster_domain: str = "cluster.local",
) -> "Settings":
    from routekeeper.planning import plan, policy

    return plan.Settings(
        policy.UpstreamPolicy(listed(allow), listed(deny), cluster_domain), listed(annotations)
    )

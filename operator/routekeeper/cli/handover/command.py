"""`routekeeper handover`."""

from pathlib import Path
from typing import Annotated

import typer

from routekeeper.cli import options, policy_options, terminal
from routekeeper.cli.import_.command import DropGuards, ReadSecrets, ToClass, ToGateway

Names = Annotated[list[str], typer.Argument(metavar="NAME...", help="The Ingresses to replace with routes.")]
DNSMoved = Annotated[
    bool,
    typer.Option("--dns-moved", help="Clients have the route's new address by now, so the Ingress may go."),
]
Backup = Annotated[
    Path | None,
    typer.Option("--backup", metavar="FILE", help="Where to save the Ingresses. Default: NAME.ingress.yaml."),
]
Timeout = Annotated[
    float,
    typer.Option("--timeout", metavar="SECONDS", min=0, help="How long the route may take to be Ready."),
]
Watch = Annotated[
    float,
    typer.Option(
        "--watch", metavar="SECONDS", min=0, help="How long it must serve, with and without the Ingress."
    ),
]


@policy_options.added
def handover(
    policy: policy_options.Policy,
    names: Names,
    namespace: options.Namespace = None,
    kubeconfig: options.Kubeconfig = None,
    context: options.Context = None,
    controllers: options.Controllers = None,
    read_secrets: ReadSecrets = False,
    drop_guards: DropGuards = None,
    to_gateway: ToGateway = None,
    to_class: ToClass = None,
    dns_moved: DNSMoved = False,
    backup: Backup = None,
    timeout: Timeout = 120,
    watch: Watch = 10,
) -> None:
    """Replace Ingresses with ExternalRoutes, and put them back if those do not serve. Exits 1 if it could not."""
    from routekeeper.cli import sources
    from routekeeper.cli.handover import steps
    from routekeeper.cli.import_ import planning, text
    from routekeeper.migration import moves, target

    settings = policy()
    (loaded,) = sources.read(
        kubeconfig=kubeconfig, context=context, namespace=namespace, controllers=controllers
    ).environments
    chosen = planning.choose(moves.candidates(loaded.snapshot, loaded.scope), names, loaded, namespace)
    place = target.of_options(loaded.snapshot, to_gateway, to_class)
    planned = planning.plan_moves(
        loaded, chosen, settings, target=place, read_secrets=read_secrets, drop_guards=drop_guards or ()
    )
    for note in sorted((note for move in planned for note in move.notes), key=lambda note: -note.level):
        terminal.warn(text.line(note))
    if unfit := [move for move in planned if not move.is_fit]:
        for move in unfit:
            terminal.warn(text.verdict(move))
        raise typer.Exit(1)
    file = backup or Path(f"{chosen[0].name}.ingress.yaml")
    if not steps.Handover(loaded, planned, timeout, watch).run(file, dns_moved=dns_moved):
        raise typer.Exit(1)

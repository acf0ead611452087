"""`routekeeper import`."""

import base64
import functools
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from routekeeper.cli import options, policy_options, terminal
from routekeeper.cli.inputs import tree_options
from routekeeper.cluster import kinds, loose, views
from routekeeper.errors import RoutekeeperError

if TYPE_CHECKING:
    from routekeeper.cli.sources import Loaded

Names = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME]...", help="The Ingresses to import. Default: all of them."),
]
ReadSecrets = Annotated[
    bool, typer.Option("--read-secrets", help="Read the cluster's Secrets that hold an upstream's CA.")
]
DropGuards = Annotated[
    list[str] | None,
    typer.Option(
        "--drop-guard",
        metavar="KEY",
        help="Print routes even though they lose this guard. Takes *. Repeatable.",
    ),
]


@tree_options.added
@policy_options.added
def import_(
    policy: policy_options.Policy,
    tree: tree_options.Settings,
    names: Names = None,
    files: options.Files = None,
    namespace: options.Namespace = None,
    all_namespaces: options.AllNamespaces = False,
    kubeconfig: options.Kubeconfig = None,
    context: options.Context = None,
    controllers: options.Controllers = None,
    read_secrets: ReadSecrets = False,
    drop_guards: DropGuards = None,
    output: options.Output = options.Format.TEXT,
) -> None:
    """Print the ExternalRoutes for existing Ingresses. Exits 1 if one is not fit to take over."""
    from routekeeper.cli import sources
    from routekeeper.cli.import_ import text
    from routekeeper.dialects.contract.importing import Level
    from routekeeper.migration import moves

    settings = policy()
    given = sources.read(
        files,
        tree,
        kubeconfig=kubeconfig,
        context=context,
        namespace=namespace,
        all_namespaces=all_namespaces,
        controllers=controllers,
    )
    given.print_problems()
    loaded = given.only(
        lambda each: [one for one in each.ingresses() if not names or one.name in map(_bare, names)]
    )
    found = moves.candidates(loaded.snapshot, loaded.scope)
    # What was lost from an Ingress's own file may be its guard, or the path that keeps requests from it.
    damaged = {each.file for each in given.problems if each.skipped}
    whole = [
        each for each in found if loaded.cluster or loaded.documents[each.key].source.name not in damaged
    ]
    if damaged and not whole:
        raise RoutekeeperError("nothing was imported, as part of the input could not be read")
    chosen = _choose(whole, names or [], loaded, namespace)
    if not names:
        given.name_unjudged(
            loaded, [*whole, *loaded.routes()], "only an Ingress whose whole file can be read is imported"
        )
        given.print_skipped()
    read_data = functools.cache(functools.partial(object_data, loaded, read_secrets))
    planned = moves.plan_moves(loaded.snapshot, chosen, read_data, settings, drop_guards or ())
    as_json = output is options.Format.JSON
    if as_json:
        routes = [draft.manifest for move in planned if move.is_applicable for draft in move.drafts]
        terminal.write_json({"apiVersion": "v1", "kind": "List", "items": routes})
    else:
        terminal.write(text.documents(planned).removesuffix("\n"))
    comments_are_seen = sys.stdout.isatty() and not as_json
    # The gravest come last, where the eye rests.
    for note in sorted((note for move in planned for note in move.notes), key=lambda note: -note.level):
        if note.level <= Level.BLOCKER or not comments_are_seen:
            terminal.warn(text.line(note))
    unfit = [move for move in planned if not move.is_fit]
    for move in unfit:
        terminal.warn(text.verdict(move))
    raise typer.Exit(2 if damaged else int(bool(unfit)))


def _bare(name: str) -> str:
    return name.rpartition("/")[2]


def _choose(
    found: list[views.Ingress], names: list[str], loaded: "Loaded", namespace: str | None
) -> list[views.Ingress]:
    place = "these files"
    if loaded.cluster:
        place = f"namespace {loaded.scope}" if loaded.scope else "the cluster"
    own = [each for each in found if not (loaded.cluster and each.route_owner)]
    if not names and not own:
        raise RoutekeeperError(f"there is no Ingress to import in {place}")
    chosen = {}
    for name in names:
        bare = _bare(name)
        fitting = [each for each in found if each.name == bare and namespace in (None, each.namespace)]
        if not fitting:
            others = ", ".join(sorted({each.name for each in own})[:10]) or "none"
            raise RoutekeeperError(f"there is no Ingress {bare} in {place} (there are: {others})")
        if len({each.namespace for each in fitting}) > 1:
            raise RoutekeeperError(f"several namespaces have an Ingress {bare}: choose one with -n")
        if loaded.cluster and (owner := fitting[0].route_owner):
            raise RoutekeeperError(f"{fitting[0].key} is generated from ExternalRoute {owner.name} already")
        chosen[fitting[0].key] = fitting[0]
    return list(chosen.values()) or own


def object_data(loaded: "Loaded", read_secrets: bool, key: views.Key) -> dict[str, str] | None:
    """Only the objects that an annotation names are fetched, so the right to get those is enough."""
    is_secret = key.kind == kinds.SECRET.name
    if is_secret and loaded.cluster and not read_secrets:
        return None
    body = loaded.raw(key)
    if body is None:
        return {} if loaded.cluster else None
    data = dict(loose.string_map(body.get("data")))
    if is_secret:
        data = {name: _decoded(value) for name, value in data.items()}
    return data | dict(loose.string_map(body.get("stringData")))


def _decoded(value: str) -> str:
    try:
        return base64.b64decode(value).decode(errors="replace")
    except ValueError:
        return ""

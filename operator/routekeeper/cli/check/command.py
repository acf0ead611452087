"""`routekeeper check`: findings for the cluster or for files."""

import enum
from typing import Annotated

import typer

from routekeeper.cli import options, policy_options


class Format(enum.StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"


class Threshold(enum.StrEnum):
    """The values of --fail-on, from the one that fails on nothing to the one that fails on everything."""

    NEVER = "never"
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


def check(
    files: options.Files = None,
    complete: options.Complete = False,
    namespace: options.Namespace = None,
    all_namespaces: options.AllNamespaces = False,
    controllers: options.Controllers = None,
    output: Annotated[Format, typer.Option("--output", "-o", help="The output format.")] = Format.TEXT,
    fail_on: Annotated[
        Threshold, typer.Option("--fail-on", help="The mildest severity that gives exit code 1.")
    ] = Threshold.ERROR,
    ignore: Annotated[
        list[str] | None,
        typer.Option("--ignore", metavar="CODE", help="Codes to leave out. Repeatable, or with commas."),
    ] = None,
    read_secrets: options.ReadSecrets = False,
    upstream_allow: policy_options.UpstreamAllow = None,
    upstream_deny: policy_options.UpstreamDeny = None,
    annotation_allow: policy_options.AnnotationAllow = None,
    kubeconfig: options.Kubeconfig = None,
    context: options.Context = None,
    recursive: options.Recursive = False,
) -> None:
    """Find what is wrong with routes of every kind, in the cluster or in files. Changes nothing."""
    from routekeeper.cli import sources, terminal
    from routekeeper.cli.check import text
    from routekeeper.cli.check.report import build
    from routekeeper.diagnosis import catalogue

    ignored = {catalogue.lookup(code).code for code in policy_options.listed(ignore)}
    loaded = sources.load(
        files,
        kubeconfig=kubeconfig,
        context=context,
        namespace=namespace,
        all_namespaces=all_namespaces,
        controllers=controllers,
        complete=complete,
        read_secrets=read_secrets,
    )
    of_routes = []
    if loaded.routes():
        from routekeeper.explain import routes

        settings = policy_options.route_settings(upstream_allow, upstream_deny, annotation_allow)
        of_routes = routes.findings(loaded.snapshot, loaded.scope, settings)
    report = build(loaded, of_routes, ignored)
    if output is Format.SARIF:
        from routekeeper.cli.check import sarif

        terminal.write_json(sarif.log(report))
    elif output is Format.JSON:
        terminal.write_json(report.to_json())
    elif not loaded.is_lost:
        terminal.write("\n".join(text.lines(report)))
    loaded.print_problems()
    if not loaded.is_whole:
        raise typer.Exit(2)
    levels: list[str] = list(Threshold)
    if any(levels.index(each.finding.severity) <= levels.index(fail_on) for each in report.findings):
        raise typer.Exit(1)

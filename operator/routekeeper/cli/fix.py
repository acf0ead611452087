"""`routekeeper fix` and `routekeeper undo`."""

from typing import Annotated

import typer

from routekeeper.cli import options


def fix(
    files: options.Files = None,
    complete: options.Complete = False,
    unsafe: Annotated[
        bool, typer.Option("--unsafe", help="Also fixes that rest on a name, or could expose something new.")
    ] = False,
    write: Annotated[
        bool, typer.Option("--write", help="Apply the fixes to the files or the cluster.")
    ] = False,
    namespace: options.Namespace = None,
    all_namespaces: options.AllNamespaces = False,
    controllers: options.Controllers = None,
    output: options.Output = options.Format.TEXT,
    read_secrets: options.ReadSecrets = False,
    kubeconfig: options.Kubeconfig = None,
    context: options.Context = None,
    recursive: options.Recursive = False,
) -> None:
    """Show the fixes for Ingresses as a diff. Nothing changes without --write."""
    from routekeeper.cli import fix_report, sources, terminal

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
    if loaded.cluster:
        from routekeeper.cli import fix_cluster

        report = fix_cluster.run(loaded, loaded.cluster, unsafe=unsafe, write=write)
    else:
        from routekeeper.cli import fix_files

        report = fix_files.run(loaded, unsafe=unsafe, write=write)
    if output is options.Format.JSON:
        terminal.write_json(report.to_json())
    else:
        terminal.write("\n".join(fix_report.lines(report)))
    loaded.print_problems()
    for failure in report.failures:
        terminal.warn(failure)
    if report.failures or not loaded.is_whole:
        raise typer.Exit(2)
    if report.has_errors:
        raise typer.Exit(1)


def undo(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The Ingress.")],
    namespace: options.Namespace = None,
    kubeconfig: options.Kubeconfig = None,
    context: options.Context = None,
) -> None:
    """Take back the last repair of an Ingress. The operator does not make it again."""
    from routekeeper.cli import fix_cluster, terminal
    from routekeeper.cli.kube import Cluster

    cluster = Cluster(kubeconfig, context)
    terminal.write("\n".join(fix_cluster.undo(cluster, namespace or cluster.namespace, name)))

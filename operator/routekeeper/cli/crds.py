"""`routekeeper crds`."""

import sys


def crds() -> None:
    """Print the CustomResourceDefinitions, for `kubectl apply --server-side -f -`."""
    from routekeeper.api import crds as definitions
    from routekeeper.manifests import dump

    sys.stdout.write(dump.dump_all(definitions.manifests()))

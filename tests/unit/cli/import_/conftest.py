import pytest
import yaml

from routekeeper.manifests import dump


@pytest.fixture
def run(cli):
    """Imports these objects, and gives the result with the routes that it printed."""

    def run(*bodies, dialect="ingress-nginx", flags=()):
        stated = ("--controller", dialect) if dialect else ()
        result = cli("import", "-f", "-", *stated, *flags, stdin=dump.dump_all(bodies))
        return result, list(yaml.safe_load_all(result.out))

    return run

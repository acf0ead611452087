import pytest


@pytest.fixture
def fix(cli):
    return lambda path, *more: cli("fix", "-f", path, "--complete", *more)

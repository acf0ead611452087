import typer

from routekeeper.cli.main import app
from tests.e2e import installs


def test_it_lists_every_flag_and_each_has_its_variable():
    page = (installs.DEPLOY.parent / "docs" / "operating.md").read_text()
    options = [option for option in typer.main.get_command(app).commands["run"].params if not option.hidden]
    assert [option.opts[0] for option in options if f"`{option.opts[0]}`" not in page] == []
    for option in options:
        assert option.envvar == "ROUTEKEEPER" + option.opts[0][1:].replace("-", "_").upper()

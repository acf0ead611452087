from pathlib import Path

import yaml

from tests.unit.repair import scenes

CASES = Path(__file__).parents[3] / "cases"


def saved(tmp_path, *bodies):
    path = tmp_path / "site.yaml"
    path.write_text(yaml.dump_all([scenes.TRAEFIK, *bodies]))
    return path

"""What is known of a controller stays in dialects/."""

import re
from pathlib import Path

import routekeeper

ROOT = Path(routekeeper.__file__).parent
CONTROLLER = re.compile(r"traefik|nginx|haproxy|kong|contour|(?<![a-z])(alb|gke|gce|f5)(?![a-z])", re.I)
# The lab runs Traefik, and sources read controllers' kinds.
# The others hold the manual's text and examples, and the demo's help.
EXEMPT = (
    "dialects/",
    "lab/",
    "routing/sources/",
    "diagnosis/catalogue/",
    "planning/support.py",
    "cli/demo.py",
)


def test_no_controller_is_named_outside_the_dialects():
    files = {path.relative_to(ROOT).as_posix(): path for path in ROOT.rglob("*.py")}
    assert "planning/plan.py" in files
    named = [
        f"{name}:{number}"
        for name, path in files.items()
        if not name.startswith(EXEMPT)
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if CONTROLLER.search(line)
    ]
    assert named == []

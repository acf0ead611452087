"""Each public surface as subjects with their facts, so that one comparison serves them all."""

from pathlib import Path

import yaml

from tests.compatibility import commands, files

RELEASE = Path(__file__).with_name("release")
SURFACES = {
    observe.__name__: observe
    for observe in (
        *(commands.flags, commands.exit_codes, commands.json_keys, commands.finding_codes),
        *(files.crds, files.chart_values, files.installs, files.alerts, files.metrics),
        *(files.annotations, files.conditions, files.lab_calls),
    )
}


def recorded(name):
    return yaml.load((RELEASE / f"{name}.yaml").read_text(), yaml.CSafeLoader)


def lost(then, now):
    """What the release had and this version lacks. Additions do not count."""
    assert then, "nothing was recorded"
    gone = [f"{subject}: gone" for subject in then if subject not in now]
    return gone + [
        f"{subject}: had {fact!r}, has {now[subject]}"
        for subject, facts in then.items()
        for fact in facts
        if subject in now and fact not in now[subject]
    ]

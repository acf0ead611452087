"""The operator's flags for repairs. Every command imports this, so it imports nothing of ours."""

import enum
from typing import NamedTuple


class Mode(enum.StrEnum):
    OPT_IN = "opt-in"
    SAFE = "safe"
    OFF = "off"


class Settings(NamedTuple):
    mode: Mode
    grace: float
    per_minute: int

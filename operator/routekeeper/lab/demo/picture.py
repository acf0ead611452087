"""Prints the README's picture, which is the real output of `check`. Run it from the repository's root."""

import io
import os
import re
import subprocess
import sys

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

_COMMAND = "routekeeper check -f examples/partner.yaml"


def svg() -> str:
    words = [sys.executable, "-m", *_COMMAND.split()]
    printed = subprocess.run(
        words, capture_output=True, text=True, env=os.environ | {"FORCE_COLOR": "1"}
    ).stdout
    console = Console(record=True, width=110, file=io.StringIO())
    console.print(Text(f"$ {_COMMAND}", "bold"))
    for line in printed.splitlines():
        text = Text.from_ansi(line)
        indent = len(text) - len(text.plain.lstrip())
        console.print(Padding(text[indent:], (0, 0, 0, indent)))
    # The picture must not load fonts from elsewhere.
    return re.sub(
        r"\s*@font-face \{.*?\}", "", console.export_svg(title="", unique_id="finding"), flags=re.DOTALL
    )


if __name__ == "__main__":
    print(svg(), end="")

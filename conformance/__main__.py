"""`make conformance`: checks the folder of programs, then hands over to pytest."""

import argparse
import os
import sys
from pathlib import Path

from conformance import launchers


def main() -> None:
    parser = argparse.ArgumentParser(prog="make conformance", epilog="Other arguments go to pytest.")
    parser.add_argument("--controller", required=True, choices=launchers.ALL)
    parser.add_argument("--programs", required=True, type=Path, help="holds a folder for each controller")
    options, for_pytest = parser.parse_known_args()
    folder = options.programs.expanduser().resolve() / options.controller
    needs = launchers.ALL[options.controller].needs
    if missing := [f"  {name}: {what}\n" for name, what in needs.items() if not (folder / name).exists()]:
        parser.exit(2, f"{folder} lacks:\n{''.join(missing)}Add them, or name another folder in PROGRAMS.\n")
    os.environ["CONFORMANCE_FOLDER"] = str(folder)
    suite = str(Path(__file__).with_name("suite"))
    os.execv(sys.executable, [sys.executable, "-m", "pytest", suite, *for_pytest])


main()

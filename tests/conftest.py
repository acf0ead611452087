import gc
import os
import sys

import hypothesis

from routekeeper.lab import sandbox

# Where bytecode is switched off, each of the many subprocesses would compile the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# Thousands of collected tests make each pass of the garbage collector dear.
gc.set_threshold(100_000)

# Several labs share the cores, and the threads of Go programs would spend them on waking each other.
os.environ.setdefault("GOMAXPROCS", "1")

# Before pytest starts any thread. Workers inherit it. If it fails, only the tests that need a lab do.
sandbox.gain_privilege()

hypothesis.settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
hypothesis.settings.register_profile("thorough", max_examples=5000, deadline=None)
hypothesis.settings.load_profile("quick")

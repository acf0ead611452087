"""The column of docs/support.md for the controller that runs."""

from conformance import support as marked
from conformance.suite.conftest import LAUNCHER
from routekeeper.planning import support

CELLS = {row: support.cell(marked.column(LAUNCHER), *case) for row, case in support.cases().items()}
PARTNER_ROWS = list(support.partner_cases({}))

"""Sizes past which input is refused. docs/config.md lists them."""

CONFIG_BYTES = 256_000
NESTING = 20
CONFIG_ITEMS = 100_000  # With aliases written out
FORMULA_CHARACTERS = 500
FORMULA_DEPTH = 30  # Names that depend on names
SCENARIOS = 10_000
ESTIMATORS = 200
CELLS = 100_000  # Scenarios times estimators
REPLICATIONS = 10_000_000
ROWS = 2_000_000_000  # Cells times replications
TASK_BYTES = 8 * 2**30
TABLE_BYTES = 4 * 2**30  # Both as stored and unpacked
TABLE_CELLS = 500_000_000

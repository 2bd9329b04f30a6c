"""The numbers from which the report's page builds its table, kept small enough to send.

Each measure has a block of estimates and a block of quantiles. A block is a list with an entry for
each scenario and estimator, in that order; a long one is gzipped and written in base 64.
"""

import base64
import gzip
import json
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from simstudy.analysis import scenario_sets
from simstudy.analysis.printed_tables import Estimated
from simstudy.analysis.summary import Estimate
from simstudy.figures.report.quantiles import LEVELS, quantiles_in_digits, spread_of
from simstudy.figures.source import Source

MOST_BYTES = 3_500_000  # For all the blocks together
_MOST_PLAIN_BYTES = 40_000  # For one block

Block = list[Any] | str


class TableData(NamedTuple):
    for_page: dict[str, Any]
    size: int  # Of its blocks, in bytes
    first: str  # The measure that the page opens with
    spread_from: int  # Replications
    without_estimates: list[str]  # The measures that found no room
    without_spread: list[str]


def table_data(source: Source, columns: list[str]) -> TableData:
    manifest = source.manifest
    measures = list(dict.fromkeys([*source.main_measures, *source.summary.measures()]))
    first = _first_measure(source, measures)
    blocks = _Blocks(source, measures)
    by_worth = list(dict.fromkeys([first, *measures])) if measures else []
    with_spread = [name for name in by_worth if name in blocks.spread.quantiles]
    for name in by_worth:
        blocks.add_estimates(name)
        if name == first and name in with_spread:
            blocks.add_quantiles(name)
    with_spread = [name for name in with_spread if name in blocks.estimates]
    for name in with_spread:
        if name != first:
            blocks.add_quantiles(name)
    for_page = {
        "columns": columns,
        "settings": [_setting(source, name) for name in columns],
        "estimators": manifest.estimators,
        "first": first,
        "levels": [f"{level:.0%}" for level in LEVELS],
        "usualCount": blocks.usual_count,
        "countsVary": any(
            row.failed or row.replications != blocks.usual_count for row in source.summary.estimates
        ),
        "measures": [
            {
                "name": name,
                "ofData": name in manifest.diagnostics,
                "estimates": blocks.estimates[name],
                "quantiles": blocks.quantiles.get(name, []),
            }
            for name in measures
            if name in blocks.estimates
        ],
    }
    return TableData(
        for_page,
        MOST_BYTES - blocks.room,
        first,
        blocks.spread.replications,
        [name for name in measures if name not in blocks.estimates],
        [name for name in with_spread if name not in blocks.quantiles],
    )


def _first_measure(source: Source, measures: list[str]) -> str:
    """The first that the config asks for, or else the risk."""
    wanted = [*source.manifest.definitions["measures"], "risk", *source.main_measures]
    return next((name for name in wanted if name in source.measures), next(iter(measures), ""))


def _setting(source: Source, column: str) -> dict[str, Any]:
    """Its values, each as a pair to sort by and to show, and which of them each scenario has."""
    scenarios = source.manifest.scenarios
    codes = {value: code for code, value in enumerate(scenario_sets.distinct(scenarios, column))}
    return {
        "values": [[_sortable(value), scenario_sets.shown(value)] for value in codes],
        "codes": _packed([codes[row.get(column)] for row in scenarios]),
    }


def _sortable(value: Any) -> Any:
    """JSON has no infinity."""
    return min(max(value, -1e308), 1e308) if isinstance(value, float) else value


class _Blocks:
    """Takes blocks for as long as there is room for them."""

    def __init__(self, source: Source, measures: list[str]) -> None:
        self.estimates: dict[str, Block] = {}
        self.quantiles: dict[str, Block] = {}
        self.spread = spread_of(source, measures)
        rows = source.summary.estimates
        counts = Counter(row.replications for row in rows)
        self.usual_count = max(counts, key=counts.__getitem__, default=0)
        self._manifest, self.room = source.manifest, MOST_BYTES
        self._unproven = source.summary.unproven_cells()
        self._rows: dict[str, dict[tuple[str, str], Estimate]] = defaultdict(dict)
        for row in rows:
            self._rows[row.measure][row.scenario, row.estimator] = row

    def add_estimates(self, measure: str) -> None:
        manifest, rows = self._manifest, self._rows[measure]
        labels = [""] if measure in manifest.diagnostics else manifest.estimators
        cells = [rows.get((scenario, label)) for scenario in manifest.ids for label in labels]
        self._add(self.estimates, measure, [self._entry(row) if row else "" for row in cells])

    def add_quantiles(self, measure: str) -> None:
        rows = self.spread.quantiles[measure].tolist()
        self._add(self.quantiles, measure, list(map(quantiles_in_digits, rows)))

    def _entry(self, row: Estimate) -> str | list[Any]:
        """Its text, and its counts of replications where they are not the usual ones."""
        text = str(Estimated(row.estimate, row.mcse, unproven=row.key[:2] in self._unproven))
        is_usual = row.replications == self.usual_count and not row.failed
        return text if is_usual else [text, row.replications, row.failed]

    def _add(self, blocks: dict[str, Block], measure: str, entries: list[Any]) -> None:
        block = _packed(entries)
        size = len(json.dumps(block))
        if size <= self.room:
            blocks[measure] = block
            self.room -= size


def _packed(entries: list[Any]) -> Block:
    text = json.dumps(entries, separators=(",", ":")).encode()
    if len(text) <= _MOST_PLAIN_BYTES:
        return entries
    return base64.b64encode(gzip.compress(text, compresslevel=6, mtime=0)).decode()

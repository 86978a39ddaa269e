"""Comparing proposal scalings."""

import json
import warnings
from collections.abc import Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, Unpack

from ._errors import ConvergenceWarning
from ._keywords import (
    Array,
    FilePath,
    Proposal,
    SweepKeywords,
    Texts,
    as_flags,
    refuse_others,
)
from ._page import FILE_NAME, add_page, check_place, write_page
from ._request import prepare
from ._table import Table
from ._watch import watch

SHOWN = "proposal", "shape", "scale", "acceptance_rate", "esjd", "ess_per_step", "gait", "best"


class Sweep:
    """How each proposal, shape and scale did."""

    def __init__(self, report: str, text: str, page: str, best: str) -> None:
        #: All that the command's `--json` prints.
        self.info: dict[str, Any] = json.loads(report)
        #: A row for each cell, with its acceptance rate and its efficiency.
        self.table = Table(self.info["rows"], shown=SHOWN)
        #: Of each proposal's best row, the one with the most ESS per second, if any is usable.
        self.best: dict[str, Any] | None = json.loads(best)
        self._text, self._page = text, page

    def report(self, file: FilePath | None = None) -> Path:
        """Writes one HTML page of plots, by default beside the table, and returns its path."""
        if file is None and self.info["out"]:
            table = Path(self.info["out"])
            has_own_folder = table.stem == "sweep" and table.with_suffix(".json").exists()
            file = table.with_name(FILE_NAME if has_own_folder else f"{table.stem}.{FILE_NAME}")
        return write_page(lambda: self._page, file, None)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        notes = self.info["warnings"] + self.info["findings"]
        items = "".join(f"<li>{escape(note)}</li>" for note in notes)
        return f"<div>{self.table._repr_html_()}<ul>{items}</ul></div>"


def sweep(
    model: FilePath | None = None,
    *,
    scales: Sequence[float] | Array | None = None,
    proposal: Texts | Proposal | None = None,
    shape: Texts | None = None,
    save_draws: bool = False,
    report: bool = False,
    quiet: bool = False,
    **keywords: Unpack[SweepKeywords],
) -> Sweep:
    """Measures every combination of `proposal`, `shape` and `scales`, from the same chains.

    The model is given as for `sample`, and the keywords are those of `manychain sweep --help`.
    Without `scales`, it searches around the theoretical optimum.

    Warns:
        ConvergenceWarning: No cell is usable, or the table may mislead.
    """
    refuse_others("sweep", keywords, SweepKeywords)
    check_place(report, keywords.get("out"))
    own, built_in = (proposal, None) if callable(proposal) else (None, proposal)
    request, callbacks = prepare({"model": model, "proposal": own, **keywords})
    flags = as_flags({"scales": scales, "proposal": built_in, "shape": shape})
    flags += ["--save-draws"] if save_draws else []
    result = Sweep(*watch(partial(request.sweep, flags, callbacks.functions()), quiet))
    add_page(result.report, report, keywords.get("out"))
    doubts = result.info["warnings"] + ([] if result.best else ["no cell of the sweep is usable"])
    if doubts:
        warnings.warn("\n".join(doubts), ConvergenceWarning, stacklevel=2)
    return result

"""The keywords, for editors and type checkers. The engine's own parser is what reads them."""

import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from ._callbacks import Random


class ArrowStream(Protocol):
    """A data frame of pandas, Polars, pyarrow, DuckDB or any other Arrow library."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Array: TypeAlias = NDArray[np.float64]
FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = FilePath | ArrowStream | Mapping[str, Any]
Data: TypeAlias = Source | Sequence[Source]
Texts: TypeAlias = str | Sequence[str]
Time: TypeAlias = float | str | timedelta
Proposal: TypeAlias = Callable[[Array, float, "Random"], tuple[ArrayLike, ArrayLike]]


class FunctionKeywords(TypedDict, total=False):
    log_density: Callable[[Array], Any] | None
    gradient: Callable[[Array], ArrayLike] | bool | None
    names: Sequence[str] | None
    dimension: int | None


class ModelKeywords(FunctionKeywords, total=False):
    config: FilePath | None
    data: Data | None
    formula: str | None
    family: str | None
    link: str | None
    trials: str | None
    prior: Texts | Mapping[str, str] | None
    subset: str | None


class SweepKeywords(ModelKeywords, total=False):
    df: float | None
    init: FilePath | ArrayLike | Mapping[str, ArrayLike] | None
    seed: int | None
    chains: int | None
    draws: int | None
    warmup: int | None
    out: FilePath | None
    keep: Texts | None
    threads: int | None
    memory: int | str | None


class Questions(TypedDict, total=False):
    derive: Texts | None
    interval: float | None
    hdi: bool | None


class SampleKeywords(SweepKeywords, Questions, total=False):
    proposal: str | Proposal | None
    shape: str | None
    scale: float | None
    blocks: str | Sequence[Texts] | None
    no_hastings: bool | None
    thin: int | None
    ess: int | None
    max_time: Time | None
    save_warmup: bool | None
    no_summary: bool | None
    shard: str | None


class SummaryKeywords(Questions, total=False):
    threads: int | None
    memory: int | str | None


class ResumeKeywords(FunctionKeywords, Questions, total=False):
    proposal: Proposal | None
    draws: int | None
    ess: int | None
    shard: str | None
    model: FilePath | None
    data: Data | None
    max_time: Time | None
    no_summary: bool | None
    threads: int | None
    memory: int | str | None


def plain(value: Any) -> Any:
    """A keyword's value as a config file would hold it."""
    match value:
        case os.PathLike():
            return os.fspath(value)
        case timedelta():
            return value.total_seconds()
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case float() if not math.isfinite(value):
            return str(value)
        case Mapping():
            return {key: plain(item) for key, item in value.items() if item is not None}
        case list() | tuple() | range():
            return [plain(item) for item in value]
    return value


def as_json(keywords: Mapping[str, Any]) -> str:
    return json.dumps(plain(keywords))


def as_flags(keywords: Mapping[str, Any]) -> list[str]:
    """Words such as `--max-time=60`. A list repeats its flag."""
    return [
        f"--{key.replace('_', '-')}={item if isinstance(item, str) else json.dumps(item)}"
        for key, value in plain(keywords).items()
        for item in (value if isinstance(value, list) else [value])
    ]


def refuse_others(function: str, keywords: Mapping[str, Any], known: type) -> None:
    """For a function that takes only some of the engine's options, and would ignore the rest."""
    for key in keywords:
        if key not in known.__annotations__:
            raise TypeError(f"{function}() got an unexpected keyword argument {key!r}")

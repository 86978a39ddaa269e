"""Arrays and their elements, named as Stan names them: `S[2,1]`, counted from 1."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

ELEMENT = re.compile(r"(.*)\[([1-9][0-9]*(?:,[1-9][0-9]*)*)\]")


class Variable(NamedTuple):
    shape: tuple[int, ...]
    columns: list[int]  # the positions of its elements, with the last index fastest


def elements(name: str, shape: tuple[int, ...]) -> list[str]:
    """With the last index fastest."""
    if not shape:
        return [name]
    return [f"{name}[{','.join(str(i + 1) for i in index)}]" for index in np.ndindex(shape)]


def variables(columns: Sequence[str]) -> dict[str, Variable]:
    """Gathers elements into arrays. Those of an array with gaps, as `keep` leaves, stay scalars."""
    groups: dict[str, list[tuple[tuple[int, ...], int]]] = {}
    for position, column in enumerate(columns):
        found = ELEMENT.fullmatch(column)
        name, index = (found[1], tuple(map(int, found[2].split(",")))) if found else (column, ())
        groups.setdefault(name, []).append((index, position))
    gathered = {}
    for name, members in groups.items():
        indices, positions = zip(*sorted(members), strict=True)
        shape = tuple(map(max, zip(*indices, strict=False)))
        if len(set(map(len, indices))) == 1 and math.prod(shape) == len(members):
            gathered[name] = Variable(shape, list(positions))
        else:
            gathered |= {columns[position]: Variable((), [position]) for position in positions}
    return gathered

"""The posteriors in a checkout of stan-dev/posteriordb, and their reference moments."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .common import Array

# By name: the mean, the sd, and the Monte Carlo standard error of each.
Moments = dict[str, tuple[float, float, float, float]]


def unzip(archive: Path) -> str:
    with zipfile.ZipFile(archive) as zipped:
        return zipped.read(zipped.namelist()[0]).decode()


def moments(draws: Array) -> tuple[float, float, float, float]:
    """The errors come from the means of 200 batches; reference draws are nearly independent."""
    mean, sd = float(draws.mean()), float(draws.std(ddof=1))
    batches = (x.reshape(200, -1).mean(axis=1) for x in (draws, (draws - mean) ** 2 / (2 * sd)))
    mean_error, sd_error = (float(x.std(ddof=1) / np.sqrt(x.size)) for x in batches)
    return mean, sd, mean_error, sd_error


@dataclass(frozen=True)
class Posterior:
    name: str
    database: Path
    entry: dict[str, Any]

    @property
    def program(self) -> Path:
        return self.database / "models" / "stan" / f"{self.entry['model_name']}.stan"

    @property
    def archive(self) -> Path:
        return self.database / "data" / "data" / f"{self.entry['data_name']}.json.zip"

    @property
    def has_data(self) -> bool:
        return zipfile.is_zipfile(self.archive)

    @property
    def solves_odes(self) -> bool:
        return any(call in self.program.read_text() for call in ("integrate_ode", " ode_"))

    def data(self) -> str:
        return unzip(self.archive)

    def reference(self) -> Moments | None:
        """From the reference draws or, if they are missing, their two stored moments."""
        name, folder = (
            self.entry["reference_posterior_name"],
            self.database / "reference_posteriors",
        )
        if (archive := folder / "draws" / "draws" / f"{name}.json.zip").exists():
            chains = json.loads(unzip(archive))
            return {key: moments(np.ravel([c[key] for c in chains])) for key in chains[0]}
        kinds = ("mean_value", "mean_squared_value")
        files = [folder / "summary_statistics" / kind / kind / f"{name}.json" for kind in kinds]
        if not all(file.exists() for file in files):
            return None
        first, second = (json.loads(file.read_text()) for file in files)
        mean, error = np.array(first["mean_value"]), np.array(first["mcse_mean"])
        sd = np.sqrt(np.array(second["mean_squared_value"]) - mean**2)
        sd_error = np.hypot(second["mcse_mean"], 2 * mean * error) / (2 * sd)
        return dict(zip(first["names"], zip(mean, sd, error, sd_error, strict=True), strict=True))


def posteriors(checkout: Path, only: str = "") -> list[Posterior]:
    """Those whose names contain `only`, by name."""
    database = checkout / "posterior_database"
    files = sorted(file for file in database.glob("posteriors/*.json") if only in file.stem)
    return [Posterior(file.stem, database, json.loads(file.read_text())) for file in files]

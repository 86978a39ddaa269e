"""Writing the HTML report."""

from collections.abc import Callable
from pathlib import Path

from . import _core
from ._errors import Error
from ._keywords import FilePath
from ._watch import notify, watch

FILE_NAME = "report.html"


def write_page(render: Callable[[], str], file: FilePath | None, folder: Path | None) -> Path:
    if file is None:
        if folder is None:
            raise Error("there is no folder to put the report in; give it a file's name")
        file = folder / FILE_NAME
    _core.write_page(watch(lambda _: render(), quiet=True), file)
    return Path(file)


def check_place(report: bool, out: FilePath | None) -> None:
    if report and out is None:
        raise Error("`report=True` needs `out`; or call `.report('NAME.html')` on the result")


def has_page(folder: FilePath | None) -> bool:
    """Ask before a run changes, which removes its page, so that it can be written again."""
    return folder is not None and Path(folder, FILE_NAME).exists()


def add_page(write: Callable[[], Path], wanted: bool, folder: FilePath | None) -> None:
    """Writes a folder's page if it is wanted or stale. Failing to must not lose the result."""
    if folder is not None and (wanted or has_page(folder)):
        try:
            write()
        except Error as error:
            notify([f"the report was not written: {error}"])

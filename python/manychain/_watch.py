"""Progress, notices and Ctrl-C, while the engine runs on another thread."""

import logging
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from typing import Any, Self, TypeVar

from . import _core

T = TypeVar("T")
POLL_SECONDS = 0.1


def notify(notices: Iterable[str]) -> None:
    """Says what was dropped, skipped or assumed. `quiet` does not hide it."""
    for notice in notices:
        logging.getLogger("manychain").warning("note: %s", notice)


class Bar:
    """A progress bar in a terminal or a notebook, and nothing elsewhere."""

    def __init__(self, quiet: bool) -> None:
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._is_shown = not quiet and (is_terminal or "ipykernel" in sys.modules)
        self._bar: Any = None

    def show(self, activity: str, done: int, total: int | None, rate: float | None = None) -> None:
        if not self._is_shown:
            return
        if self._bar is None or self._bar.desc != activity:
            from tqdm import tqdm

            self.close()
            self._bar = tqdm(desc=activity, total=total, initial=done, unit="", leave=False)
        self._bar.n, self._bar.total = done, total
        self._bar.set_postfix_str("" if rate is None else f"{rate:.0%} accepted")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def watch(work: Callable[[_core.Control], T], quiet: bool) -> T:
    """Python handles signals on the main thread only, so that thread waits and the other works.

    The first Ctrl-C lets the engine save its state; a second does not wait for that.
    """
    control, outcome = _core.Control(), Future[T]()

    def run() -> None:
        try:
            outcome.set_result(work(control))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="manychain", daemon=True).start()
    try:
        with Bar(quiet) as bar:
            while True:
                is_done = wait([outcome], POLL_SECONDS).done
                if notices := control.take_notices():
                    bar.close()
                    notify(notices)
                if is_done:
                    break
                if progress := control.latest():
                    bar.show(*progress)
    except BaseException as interruption:
        control.cancel()
        while not wait([outcome], POLL_SECONDS).done:
            pass
        if folder := control.folder():
            interruption.add_note(f"To carry on: manychain.resume({str(folder)!r})")
        raise
    return outcome.result()

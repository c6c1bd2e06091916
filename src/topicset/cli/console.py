"""Results go to standard output; notices and progress go to standard error. Users' text is never markup."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rich.progress
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from topicset.core.compiling import announcing_compilation
from topicset.core.progress import Progress
from topicset.files.cells import to_json

_PLAIN: dict[str, Any] = {"markup": False, "emoji": False, "highlight": False}
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PATIENCE = 0.5  # seconds of work before a progress bar appears

results = Console(**_PLAIN)
notices = Console(stderr=True, **_PLAIN)


def printable(text: str) -> str:
    """A text with its control characters spelled out, so that none reaches the terminal."""
    return _CONTROLS.sub(lambda match: " " if match[0] in "\t\r\n" else ascii(match[0])[1:-1], text)


def say(text: str = "", style: str | None = None) -> None:
    """Print a line of results."""
    results.print(printable(text), style=style, soft_wrap=True)


def notice(text: str, style: str = "yellow") -> None:
    """Print a line on standard error."""
    notices.print(printable(text), style=style, soft_wrap=True)


def show_json(value: Any) -> None:
    """Print a result as JSON, which has null for a number that is not finite."""
    results.out(json.dumps(json.loads(to_json(value)), indent=2))


def show_table(headers: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """Print a table of results. Numbers are aligned right, and fractions get three decimals."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, header in enumerate(headers):
        numeric = bool(rows) and not isinstance(rows[0][column], str)
        table.add_column(Text(printable(header)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    results.print(table)


def shortened(text: str, length: int) -> str:
    """A text on one line of at most `length` characters."""
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[: length - 1] + "…"


@contextmanager
def working() -> Iterator[Progress]:
    """Show a progress bar if the work takes a while, and say so if it has to compile first."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    bar = rich.progress.Progress(
        console=notices, transient=True, redirect_stdout=False, disable=not notices.is_terminal
    )
    task = bar.add_task("", total=1)
    start = time.monotonic()

    def report(stage: str, done: float) -> None:
        bar.update(task, description=stage, completed=min(done, 0.99))
        if time.monotonic() - start > _PATIENCE:
            bar.start()

    try:
        with announcing_compilation(_announce_compilation):
            yield report
    finally:
        if bar.live.is_started:
            bar.stop()


def _announce_compilation(kept: bool) -> None:
    later = "Next time it starts at once." if kept else "To do so only once, set NUMBA_CACHE_DIR to a writable folder."
    notice(f"Compiling what this command needs. {later}", "dim")


def _cell(value: str | float) -> Text:
    if isinstance(value, str):
        return Text(printable(value))
    return Text(f"{value:,}" if isinstance(value, int) else f"{value:.3f}")

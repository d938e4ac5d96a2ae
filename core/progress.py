"""Progress with time left: a bar on a terminal, an occasional line in a log.

Both show only while the `avspot` logger lets INFO through, as it does on the command line.
"""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

log = logging.getLogger(__name__)

Advance = Callable[[float], None]
_LINE_EVERY_S = 30.0


def clock(seconds: float) -> str:
    """Such as 1:02:03."""
    return str(timedelta(seconds=round(seconds)))


@contextmanager
def progress(title: str, total: float, *, detail: Callable[[], str] = str) -> Iterator[Advance]:
    """Give a function to call with each amount of `total` that gets done. `detail` adds text to each update."""
    if log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        from rich import progress as bars
        from rich.console import Console

        columns = bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn()
        heading, tail = (bars.TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[tail]}"))
        with bars.Progress(heading, *columns, tail, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(title, total=total, tail="")
            yield lambda amount: bar.update(task, advance=amount, tail=detail())
        return

    done, started = 0.0, time.monotonic()
    reported = started

    def advance(amount: float) -> None:
        nonlocal done, reported
        done += amount
        if done and total and (now := time.monotonic()) - reported >= _LINE_EVERY_S:
            reported, share = now, min(done / total, 1)
            left = clock((now - started) * (1 - share) / share)
            log.info("%s", f"{title}: {share:.0%}, {left} left  {detail()}".rstrip())

    yield advance

"""What tests in several folders need."""

import contextlib
import io
from dataclasses import dataclass
from pathlib import Path

import pytest

from avspot.cli.main import main

REAL = Path(__file__).resolve().parents[2] / "shared" / "real"
needs_real = pytest.mark.skipif(not REAL.is_dir(), reason="the real labelled data is not beside this checkout")


@dataclass
class Ran:
    status: int
    out: str
    err: str


def run(*arguments):
    """Run the command line in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    return Ran(ended.value.code or 0, out.getvalue(), err.getvalue())

"""Options of every command that reads labels."""

from pathlib import Path
from typing import Annotated

import typer

LabelledPaths = Annotated[list[Path], typer.Argument(help="Labelled recordings, or folders of them.")]
Annotations = Annotated[
    list[Path] | None,
    typer.Option(help="Take labels from this file or folder, instead of from files beside the recordings. Repeatable."),
]
Groups = Annotated[
    str | None,
    typer.Option(
        help="Recordings to hold out together: a file,group table, 'folder', or a regular expression over file names."
    ),
]
LabelColumn = Annotated[str | None, typer.Option(help="The column, or the ELAN or Praat tier, that holds the labels.")]

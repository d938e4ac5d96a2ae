from pathlib import Path
from typing import Annotated, Literal

import typer

from avspot.cli.label_options import Groups
from avspot.cli.live_options import Browser, Port

PANEL = "Label"


def command(
    paths: Annotated[list[Path], typer.Argument(help="Recordings, or folders of them.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save each detector to this file.")] = None,
    recipe: Annotated[str, typer.Option(help="A built-in recipe, or a TOML file.")] = "default",
    modality: Annotated[Literal["both", "picture", "sound"], typer.Option(help="What to learn from.")] = "both",
    groups: Groups = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that file if it exists.")] = False,
    port: Port = 0,
    browser: Browser = True,
) -> None:
    """Label in the browser, train, and review the moments that teach the detector most."""
    from avspot.web.label import label

    label(
        paths, output, recipe=recipe, modality=modality, groups=groups, overwrite=overwrite, port=port, browser=browser
    )

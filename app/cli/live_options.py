"""Options that the commands with a page or a rate share."""

from typing import Annotated

import typer

Port = Annotated[int, typer.Option(min=0, max=65535, help="The page's port on this machine; 0 takes a free one.")]
Browser = Annotated[bool, typer.Option(help="Open the page in a browser, besides printing its address.")]
RateWindow = Annotated[float, typer.Option(metavar="SECONDS", help="How far back a rate looks.")]
RateEvery = Annotated[float, typer.Option(metavar="SECONDS", help="The time between rates.")]

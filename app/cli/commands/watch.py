import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from avspot.cli.live_options import Browser, Port, RateEvery, RateWindow

PANEL = "Live"


def _url(name: str, text: str) -> typer.models.OptionInfo:
    """The environment keeps a secret in the URL out of the process list and the shell's history."""
    option: typer.models.OptionInfo = typer.Option(metavar="URL", envvar=f"AVSPOT_{name}", help=text)
    return option


def command(
    detector: Annotated[Path, typer.Argument(help="A .avspot file.")],
    source: Annotated[
        str, typer.Argument(help="camera, camera:N, microphone, microphone:NAME, a URL, or - for stdin.")
    ],
    show: Annotated[bool, typer.Option("--show", help="Serve the live page.")] = False,
    rate: Annotated[list[str] | None, typer.Option(metavar="LABEL", help="Report its events per minute.")] = None,
    rate_window: RateWindow = 300,
    rate_every: RateEvery = 10,
    webhook: Annotated[str | None, _url("WEBHOOK", "POST each line here.")] = None,
    mqtt: Annotated[str | None, _url("MQTT", "Publish each line under mqtt://HOST:PORT/TOPIC.")] = None,
    brewfather: Annotated[str | None, _url("BREWFATHER", "Send the rate to this custom stream.")] = None,
    brewfather_name: Annotated[str, typer.Option(help="The device's name in Brewfather.")] = "avspot",
    max_lag: Annotated[float, typer.Option(metavar="SECONDS", help="Drop what has waited this long; inf never.")] = 2,
    reconnect: Annotated[bool, typer.Option(help="Keep trying a stream that has dropped.")] = True,
    input_format: Annotated[str | None, typer.Option(help="FFmpeg's name for it, such as s16le.")] = None,
    input_option: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="One of FFmpeg's.")] = None,
    port: Port = 0,
    browser: Browser = True,
) -> None:
    """Classify a camera, microphone or stream, and print events as JSON lines as they happen."""
    from avspot.web.watch import watch

    if not all("=" in option for option in input_option or []):
        raise typer.BadParameter("write it as KEY=VALUE, such as sample_rate=16000", param_hint="--input-option")
    with _stopped_by_signals() as stop:
        notices = watch(
            detector,
            source,
            rates=rate or (),
            rate_window_s=rate_window,
            rate_every_s=rate_every,
            webhook=webhook,
            mqtt=mqtt,
            brewfather=brewfather,
            brewfather_name=brewfather_name,
            show=show,
            port=port,
            browser=browser,
            max_lag_s=max_lag,
            reconnect=reconnect,
            input_format=input_format,
            input_options=dict(option.split("=", 1) for option in input_option or []),
            stop=stop,
        )
        with closing(notices):
            for notice in notices:
                print(notice.to_json(), flush=True)


@contextmanager
def _stopped_by_signals() -> Iterator[threading.Event]:
    """Ctrl-C lets open events end and outputs empty. A second one has its usual effect."""
    stop = threading.Event()
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def finish(*details: object) -> None:
        stop.set()
        for number, handler in usual.items():
            signal.signal(number, handler)

    for number in usual:
        signal.signal(number, finish)
    try:
        yield stop
    finally:
        finish()

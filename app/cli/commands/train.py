from pathlib import Path
from typing import Annotated, Literal

import typer

from avspot.cli.label_options import Annotations, Groups, LabelColumn

PANEL = "Train"


def command(
    paths: Annotated[list[Path], typer.Argument(help="Labelled recordings, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The detector file to write.")],
    recipe: Annotated[str, typer.Option(help="A name from `avspot recipes`, or a TOML file.")] = "default",
    modality: Annotated[Literal["both", "picture", "sound"], typer.Option(help="The streams to learn from.")] = "both",
    annotations: Annotations = None,
    groups: Groups = None,
    label_column: LabelColumn = None,
    negatives: Annotated[
        list[Path] | None, typer.Option(help="Recordings that hold none of the events, to learn from. Repeatable.")
    ] = None,
    false_alarms_per_hour: Annotated[
        float | None, typer.Option(help="Raise each label's threshold until its held-out rate is no higher.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the detector file if it exists.")] = False,
) -> None:
    """Learn a detector from labelled recordings, and say how it does on held-out ones."""
    from avspot.cli.figures import print_figures
    from avspot.pipeline.train.job import train

    detector = train(
        paths,
        output,
        recipe=recipe,
        modality=modality,
        annotations=annotations,
        groups=groups,
        label_column=label_column,
        negatives=negatives,
        false_alarms_per_hour=false_alarms_per_hour,
        overwrite=overwrite,
    )
    print_figures(detector)
    print(f"Saved {output}")

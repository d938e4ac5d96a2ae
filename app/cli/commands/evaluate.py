from pathlib import Path
from typing import Annotated

import typer

from avspot.cli.label_options import Annotations, LabelColumn
from avspot.cli.results import Excerpts, ReportFolder, print_results

PANEL = "Compare"


def command(
    detector: Annotated[Path, typer.Argument(help="A file from `avspot train`.")],
    paths: Annotated[list[Path], typer.Argument(help="Labelled recordings, or folders of them.")],
    output: ReportFolder,
    annotations: Annotations = None,
    label_column: LabelColumn = None,
    excerpts: Excerpts = True,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier report.")] = False,
) -> None:
    """Measure a saved detector on labelled recordings, and say if it was trained on any of them."""
    from avspot.pipeline.evaluate.job import evaluate

    results = evaluate(
        detector,
        paths,
        output,
        annotations=annotations,
        label_column=label_column,
        excerpts=excerpts,
        overwrite=overwrite,
    )
    print_results(results)
    if results.problems:
        raise typer.Exit(1)

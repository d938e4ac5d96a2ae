"""The export formats."""

from avspot.core.parts import Table
from avspot.pipeline.export.exporter import FileExporter, ScanExporter

EXPORTERS: Table[ScanExporter | FileExporter] = Table(
    "export format",
    "avspot.pipeline.export.formats",
    {
        "csv": "tables.Events",
        "files": "tables.Files",
        "totals": "tables.Totals",
        "html": "page.Page",
        "jsonl": "jsonl.JsonLines",
        "parquet": "parquet.Parquet",
        "scores": "tables.ScoreRows",
        "plot": "plot.Plot",
        "audacity": "labels.Audacity",
        "raven": "labels.Raven",
        "elan": "labels.Elan",
        "srt": "labels.SubRip",
        "vtt": "labels.WebVtt",
        "edl": "edl.Edl",
        "otio": "otio.Otio",
    },
)
ALWAYS = ("csv", "files", "totals", "html")

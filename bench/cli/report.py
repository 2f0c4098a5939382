"""`bench report`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

import bench
from bench.cli.options import Json
from bench.cli.output import show

EXAMPLE = "bench report results"


def command(
    folder: Annotated[
        Path, Argument(metavar="[DIR]", help="The --out of `bench reproduce`.")
    ] = Path("results"),
    as_json: Json = False,
) -> None:
    """Rebuild the papers' tables, figures and page from stored records, without training."""
    show(bench.report(folder), as_json)

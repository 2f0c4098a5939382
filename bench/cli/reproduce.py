"""`bench reproduce`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import bench
from bench.cli.options import Json, Out, assignments, shared
from bench.cli.output import show
from bench.options import Compute

EXAMPLE = "bench reproduce am-dgcnn --budget quick --only table-3"


@shared(Compute)
def command(
    paper: Annotated[str, Argument(help="A name from `bench list papers`, or a paper file.")],
    budget: Annotated[str, Option(help="quick (minutes), standard (hours) or paper.")] = "quick",
    only: Annotated[
        list[str] | None,
        Option(metavar="ITEM", help="An item, such as table-2, fig-4 or claims. Repeatable."),
    ] = None,
    use: Annotated[
        list[str] | None,
        Option(metavar="NAME=DATASET", help="A stand-in for one of its datasets. Repeatable."),
    ] = None,
    out: Out = Path("results"),
    as_json: Json = False,
    **options: Any,
) -> None:
    """Regenerate a paper's tables and figures, running whatever is missing."""
    stand_ins = assignments(use, "--use")
    result = bench.reproduce(paper, budget=budget, only=only, use=stand_ins, out=out, **options)
    show(result, as_json)

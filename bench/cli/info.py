"""`bench info`"""

from typing import Annotated, Any

from typer import Argument

import bench
from bench.cli.options import Json, shared
from bench.cli.output import show
from bench.options import Protocol, Reading

EXAMPLE = "bench info demo"


@shared(Reading, Protocol)
def command(
    dataset: Annotated[str, Argument(help="A registered name, a file, a folder, or NAME@DIR.")],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Show a dataset's sizes, what was dropped from it, and a leak audit."""
    show(bench.info(dataset, **options), as_json)

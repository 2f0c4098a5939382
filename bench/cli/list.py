"""`bench list`"""

import json
from typing import Annotated

from typer import Argument, Option

from bench.cli.options import Json, shared
from bench.workflows.listing import available, parameters

EXAMPLE = "bench list models"


@shared()
def command(
    kind: Annotated[str | None, Argument(help="models, datasets or papers. Default: all.")] = None,
    model: Annotated[str | None, Option("--model", "-m", help="List its parameters.")] = None,
    as_json: Json = False,
) -> None:
    """List the models, datasets and papers, or a model's parameters."""
    if model:
        found = parameters(model).items()
        lists = {model: {f"{name}={default}": about for name, (default, about) in found}}
    else:
        lists = available(kind)
    if as_json:
        print(json.dumps(lists))
        return
    for title, entries in lists.items():
        print(f"{title}:")
        for name, summary in entries.items():
            print(f"  {name:25} {summary}")

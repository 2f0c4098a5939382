"""`bench predict`"""

import json
import logging
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import bench
from bench.cli.options import Json, shared
from bench.errors import UserError
from bench.options import Reading
from bench.workflows.destinations import check_file

EXAMPLE = "bench predict model.bench --top 20"


@shared(Reading)
def command(
    file: Annotated[Path, Argument(help="A model that --save wrote.")],
    pairs: Annotated[Path | None, Option(metavar="FILE", help="A table of pairs to score.")] = None,
    top: Annotated[int | None, Option(help="List this many missing links.")] = None,
    node: Annotated[str | None, Option(metavar="ID", help="With --top: only this node's.")] = None,
    candidates: Annotated[
        int | None, Option(help="With --top: how many pairs to score. Default: 50,000 or more.")
    ] = None,
    graph: Annotated[
        str | None, Option(metavar="DATASET", help="A newer graph, in place of the saved links.")
    ] = None,
    pairs_header: Annotated[
        bool | None, Option(help="--header for --pairs, when the other options describe --graph.")
    ] = None,
    pairs_columns: Annotated[str | None, Option(help="--columns for --pairs, likewise.")] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Write a .csv, .tsv, .xlsx or .parquet file."
        ),
    ] = None,
    device: Annotated[str | None, Option(help="cpu, cuda or cuda:N.")] = None,
    threads: Annotated[int | None, Option(help="CPU threads. Default: every core.")] = None,
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Score pairs, or list missing links, with a saved model."""
    if (pairs is None) == (top is None):
        raise UserError("Give either --pairs FILE or --top N.")
    if top is None and (node is not None or candidates is not None):
        raise UserError("--node and --candidates go with --top N.")
    if reading["test_graph"] is not None:
        raise UserError("To predict on another graph, give it as --graph.")

    from bench.prediction.writing import as_text, check_suffix, write_table

    if output is not None:
        check_suffix(output)
        check_file("--output", output, file, pairs, graph, reading["nodes"])

    predictor = bench.load(file, graph=graph, device=device, threads=threads, **reading)
    logging.getLogger(__name__).info("%s", predictor)
    if top is not None:
        table = predictor.top(top, node, candidates=candidates)
    else:
        own = {"header": pairs_header, "columns": pairs_columns}
        shared_options = reading if graph is None else {"encoding": reading["encoding"]}
        given = shared_options | {name: value for name, value in own.items() if value is not None}
        try:
            table = predictor.score(pairs, **given)
        except UserError as error:
            if graph is None or not any(f"--{name}" in str(error) for name in own):
                raise
            hint = "Beside --graph, these are --pairs-header, --no-pairs-header, --pairs-columns."
            raise UserError(f"{error} {hint}") from error

    if output is not None:
        write_table(table, output)
    if as_json:
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        print(json.dumps({"predictions": rows, "unknown": table.attrs.get("unknown", [])}))
    elif output is None:
        sys.stdout.buffer.write(as_text(table))
        sys.stdout.flush()

"""The command line: parsing and printing only."""

import atexit
import gc
import sys
from importlib import import_module

import typer

from bench.cli.output import show_notices
from bench.errors import UserError, is_out_of_memory
from bench.registry import has_plugins

COMMANDS = ("list", "info", "run", "search", "compare", "predict", "reproduce", "report")

app = typer.Typer(
    help="Benchmark and tune link prediction and link classification.",
    epilog="Example: bench search --model am-dgcnn --dataset demo --trials 10",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for name in COMMANDS:
    module = import_module(f"bench.cli.{name}")
    app.command(name, epilog=f"Example: {module.EXAMPLE}")(module.command)


def main() -> None:
    atexit.register(_skip_last_collection)
    show_notices()
    try:
        app(prog_name="bench")
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        print("Error: out of memory. Try fewer --train-links or --workers.", file=sys.stderr)
        sys.exit(2)


def _skip_last_collection() -> None:
    """It takes a quarter of a short command. Only a plug-in could have a file left to flush."""
    if not has_plugins():
        gc.freeze()

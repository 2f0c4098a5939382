"""PaGNN's supply-chain graph, which was never released."""

from pathlib import Path
from typing import NoReturn

from bench.errors import UserError


def supchain(folder: Path | None = None) -> NoReturn:
    raise UserError(
        "supchain is private to its owners and can't be downloaded. For a graph of its size, use "
        "synthetic:nodes=23.4e6,edges=103.2e6,features=95."
    )

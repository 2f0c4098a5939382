"""PaGNN's supply-chain graph, which was never released."""

from typing import NoReturn

from bench.errors import UserError


def supchain() -> NoReturn:
    raise UserError(
        "supchain is private to its owners and can't be downloaded. For a graph of its size, use "
        "synthetic:nodes=23.4e6,edges=103.2e6,features=95."
    )

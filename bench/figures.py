"""How figures look: one colour and one marker for each model, wherever it is drawn."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib import style
from matplotlib.figure import Figure

from bench.storage import replacing

# No palette has this many colours that all eyes can tell apart. So the models that share a paper's
# figures get Okabe and Ito's, the others get Paul Tol's, and markers part any that come close.
_LOOKS = {
    "am-dgcnn": ("#D55E00", "o"),
    "dgcnn": ("#0072B2", "s"),
    "rel-dgcnn": ("#009E73", "D"),
    "pagnn": ("#000000", "o"),
    "seal": ("#E69F00", "^"),
    "pinsage-gcn": ("#56B4E9", "v"),
    "pinsage-gat": ("#CC79A7", "P"),
    "grail": ("#332288", "X"),
    "ncn": ("#882255", "p"),
    "pagnn-no-two-way": ("#4477AA", "<"),
    "pagnn-no-broadcast": ("#EE6677", ">"),
    "pagnn-no-lstm": ("#CCBB44", "d"),
    "deepwalk": ("#117733", "h"),
    "node2vec": ("#999933", "*"),
    "cn": ("#88CCEE", "s"),
    "jaccard": ("#44AA99", "^"),
    "adamic-adar": ("#DDCC77", "D"),
    "resource-allocation": ("#CC6677", "v"),
    "preferential-attachment": ("#AA4499", "<"),
    "katz": ("#004488", ">"),
    "relation-profile": ("#997700", "X"),
    "majority": ("#999999", "d"),
}
_FOR_PLUGINS = ("#0077BB", "#33BBEE", "#009988", "#EE7733", "#CC3311", "#EE3377")

_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 150,
    "text.parse_math": False,  # names are users' text; for a log axis, use plain tick labels
}


def colour(model: str) -> str:
    """The model's colour. A plug-in's follows from its name, so it too never changes."""
    if model in _LOOKS:
        return _LOOKS[model][0]
    return _FOR_PLUGINS[zlib.crc32(model.encode(errors="replace")) % len(_FOR_PLUGINS)]


def marker(model: str) -> str:
    return _LOOKS[model][1] if model in _LOOKS else "H"


@contextmanager
def drawing(*paths: Path, size: tuple[float, float]) -> Iterator[Figure]:
    """A figure of `size` inches in the shared style, saved to each path when the block ends.

    It bypasses pyplot and the user's settings, so it needs no display and disturbs no notebook.
    """
    with style.context(["default", _STYLE]):
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        for path in paths:
            undated = {"CreationDate": None} if path.suffix == ".pdf" else None  # same bytes again
            with replacing(path) as scratch:
                figure.savefig(scratch, metadata=undated)

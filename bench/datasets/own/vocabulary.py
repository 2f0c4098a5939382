"""What the column names that people use stand for."""

import re
import unicodedata
from collections.abc import Sequence

# The words that mark a link's two ends, the most telling first.
_SIDES = (
    ("source src", "target tgt dst dest destination trg"),
    ("from", "to"),
    ("head", "tail"),
    ("subject subj", "object obj"),
    ("citing", "cited"),
    ("follower", "followee followed following"),
    ("sender", "receiver recipient"),
    ("origin", "destination dest"),
    ("parent", "child"),
    ("start", "end"),
    ("left", "right"),
)
# These could as well be ids, or parts of ids.
_SLIGHT_SIDES = (("x", "y"), ("a", "b"), ("u", "v"), ("1", "2"))
_PAIR, _TRIPLE = ("source", "target"), ("source", "relation", "target")
_LETTERS = {
    **dict.fromkeys(["u v", "x y", "i j", "h t"], _PAIR),
    **dict.fromkeys(["h r t", "s p o", "s r o"], _TRIPLE),
    "h t r": (*_PAIR, "relation"),
}

_IDS = ("index", "idx", "id", "", "name", "symbol")  # what may follow a word, in order of choice
_NODES = {"node", "entity", "vertex"}
_TYPES = {"type", "kind", "category"}
KINDS = {
    "user", "customer", "item", "product", "movie", "book", "song", "artist", "author", "paper",
    "drug", "compound", "chemical", "disease", "gene", "protein", "mirna", "pathway", "phenotype",
    "student", "course", "actor", "tag", "business", "restaurant", "track", "game", "article",
    "video", "job", "recipe", "venue",
}  # fmt: skip

_ROLES = {
    "relation": "relation relationship rel predicate relationtype relationshiptype reltype "
    "edgetype linktype interactiontype relationname relationid interaction type displayrelation",
    "class": "class edgeclass category sign",
    "label": "label edgelabel linklabel exists islink isedge link y",
    "time": "timestamp datetime date time year ts edgetime createdat unixtime",
    "split": "split part partition set subset",
    "weight": "weight weights edgeweight score rating value count strength confidence",
}
ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split()}
ROLES = ("source", "target", *_ROLES, "source_type", "target_type")

PARTS = {
    **dict.fromkeys(["train", "training"], 0),
    **dict.fromkeys(["valid", "val", "validation", "dev"], 1),
    **dict.fromkeys(["test", "testing"], 2),
}


def words(name: str) -> list[str]:
    """FromNodeId, from_node_id and 'From node ID' all have the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def role_named(word: str) -> str | None:
    """The role that a word of --columns stands for."""
    name = "".join(words(word))
    for role in ROLES:
        if name == role.replace("_", ""):
            return role
    for sides in _SIDES:
        for role, side in zip(("source", "target"), sides, strict=True):
            if name in side.split():
                return role
    return ROLE_OF.get(name)


def other_roles(header: Sequence[str]) -> dict[int, str]:
    """The columns with a usual name that isn't an end's, the most telling name first."""
    names = ["".join(words(name)) for name in header]
    return {at: role for known, role in ROLE_OF.items() for at, n in enumerate(names) if n == known}


def ends(header: Sequence[str], *, slight: bool = True) -> dict[str, int]:
    """The source and target columns, and those of their types, if the names tell."""
    named = {at: words(name) for at, name in enumerate(header[:100])}
    for sides in _SIDES + _SLIGHT_SIDES * slight:
        sources, targets = (_stems(named, side.split()) for side in sides)
        stems = {stem: (sources[stem], targets[stem]) for stem in sources if stem in targets}
        kinds = [stems.pop(stem) for stem in list(stems) if stem in _TYPES]
        if sides in _SIDES:  # start_time and end_time are no ends
            stems = {stem: pair for stem, pair in stems.items() if _id_rank(stem) < len(_IDS)}
        pairs = [stems[stem] for stem in sorted(stems, key=_id_rank) if stem not in ROLE_OF]
        if pairs and (sides in _SIDES or not _two_kinds(named)):
            roles = ("source", "target", "source_type", "target_type")
            return dict(zip(roles, pairs[0] + (kinds[0] if kinds else ()), strict=False))
    return _two_kinds(named)


def lettered_roles(header: Sequence[str]) -> tuple[str, ...]:
    """The roles in a header such as h,r,t."""
    return _LETTERS.get(" ".join(header).lower(), ())


def could_be_header(cells: Sequence[str]) -> bool:
    """Whether a row has a usual column name that is more than a letter, as node1,node2 has."""
    named = [cells[at] for at in ends(cells).values()]
    named += [cell for cell in cells if role_named(cell) or names_a_node(cell)]
    return any(len(name) > 1 for name in named) or bool(lettered_roles(cells))


def kind(name: str) -> str | None:
    """The kind of node that a column is named for: 'user' for userId."""
    first, rest = (words(name) or [""])[0], "".join(words(name)[1:])
    for ending in _IDS:
        word = first.removesuffix(ending) if not rest else first
        if word in KINDS and rest in _IDS:
            return word
    return None


def names_a_node(name: str) -> bool:
    plain = "".join(word for word in words(name) if word not in _NODES)
    return bool(words(name)) and (plain in _IDS or kind(name) is not None)


def names_a_type(name: str) -> bool:
    return "".join(word for word in words(name) if word not in _NODES) in _TYPES


def _stems(named: dict[int, list[str]], side: list[str]) -> dict[str, int]:
    """For each column whose name holds one of `side`, the rest of its name."""
    found: dict[str, int] = {}
    for at, name in named.items():
        joined = "".join(name)
        rests = ["".join(w for w in name if w != word) for word in side if word in name]
        rests += [joined.removeprefix(w) for w in side if len(w) > 1 and joined.startswith(w)]
        for rest in rests[:1]:
            found.setdefault(re.sub(f"^({'|'.join(_NODES)})", "", rest), at)
    return found


def _id_rank(stem: str) -> int:
    stem = re.sub(f"^({'|'.join(KINDS)})", "", stem)
    return _IDS.index(stem) if stem in _IDS else len(_IDS)


def _two_kinds(named: dict[int, list[str]]) -> dict[str, int]:
    """The columns of a table such as drug_id, drug_name, disease_id, disease_name."""
    columns: dict[str, list[int]] = {}
    for at, name in named.items():
        if found := kind(" ".join(name)):
            columns.setdefault(found, []).append(at)
    if len(columns) != 2:
        return {}
    best = (min(ats, key=lambda at: _id_rank("".join(named[at]))) for ats in columns.values())
    return dict(zip(("source", "target"), best, strict=True))

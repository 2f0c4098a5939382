"""Which column of a table of links holds what."""

import logging

from bench.datasets.own import vocabulary
from bench.datasets.own.grid import shown
from bench.datasets.own.table import Table
from bench.datasets.own.values import NUMBER
from bench.errors import UserError, unknown

log = logging.getLogger(__name__)

Roles = dict[str, int]  # role -> position


def has_usual_names(cells: list[str]) -> bool:
    """Whether a row names a link's ends. `a,b` and `n1,n2` could be ids, and don't on their own."""
    if any(map(NUMBER.fullmatch, cells)):
        return False
    others = [at for at in vocabulary.other_roles(cells) if len(cells[at]) > 1]
    return bool(vocabulary.ends(cells, slight=bool(others)))


def given_roles(table: Table, columns: str) -> Roles:
    """--columns, either as roles in the columns' order or as ROLE=NAME."""
    items = _items(columns)
    if len(items) > table.width and "=" not in columns:
        raise UserError(
            f"--columns names {len(items)} columns, but {table.grid.name} has {table.width}."
        )
    roles: Roles = {}
    for position, item in enumerate(items):
        word, equals, name = (part.strip() for part in item.partition("="))
        if word in ("_", "", "-"):
            continue
        if vocabulary.kind(word):
            word = "target" if "source" in roles else "source"
        if (role := vocabulary.role_named(word)) is None:
            raise unknown("role in --columns", word, [*vocabulary.ROLES, "_"])
        at = _position(table, name) if equals else position
        if role in roles or at in roles.values():
            raise UserError(f"--columns {columns} uses a role or a column twice.")
        roles[role] = at
    if not {"source", "target"} <= roles.keys():
        raise UserError("--columns needs a source and a target, as in source,target,_.")
    return roles


def usual_roles(table: Table) -> Roles:
    """The roles by the header's names or, without a header, by the columns' order."""
    filled = [at for at in range(table.width) if table.sampled(at)]
    if table.header is None:
        orders = {2: ("source", "target"), 3: ("source", "relation", "target")}
        if len(filled) not in orders:
            raise unclear(table)
        return dict(zip(orders[len(filled)], filled, strict=True))

    header = table.header
    if lettered := vocabulary.lettered_roles(header):
        return {role: at for at, role in enumerate(lettered)}
    roles = vocabulary.ends(header)
    after_a_kind = any(map(vocabulary.kind, header[: min(roles.values(), default=0)]))
    if after_a_kind and header[roles["source"]].lower() == "source":
        raise unclear(table)  # as in drug,target,source, whose source is a database
    named = vocabulary.other_roles(header)
    if not roles:
        left = [at for at in filled if at not in named and _is_named(header[at])]
        if len(left) != 2:
            raise unclear(table)
        first, second = (vocabulary.role_named(header[at]) for at in left)
        if first == "target" or second == "source":
            left.reverse()
        roles = dict(zip(("source", "target"), left, strict=True))
    for at, role in named.items():
        if at not in roles.values() and not _states_direction(table.sampled(at)):
            roles.setdefault(role, at)
    for at in roles.values():
        if [name.lower() for name in header].count(header[at].lower()) > 1 and len(filled) > 2:
            raise UserError(
                f"{table.grid.name} has two columns called {table.title(at)}. "
                "Give the roles in order, such as --columns source,target,_."
            )
    return roles


def kinds(table: Table, roles: Roles, columns: str | None) -> tuple[str, ...]:
    """The kinds of the source and the target, if they are named, as in user,item, and differ."""
    names = [item.partition("=")[0] for item in _items(columns or "")]
    if not columns and table.header:
        names = [table.header[roles["source"]], table.header[roles["target"]]]
    found = tuple(filter(None, map(vocabulary.kind, names)))
    return found if len({*found}) == 2 else ()


def unclear(table: Table) -> UserError:
    row = table.top
    if len([cell for cell in row.cells if cell]) < 2:
        return table.grid.problem(
            row.line,
            f"{shown(row.cells)} is one column, but a link needs two. If something other than a "
            "comma, semicolon, tab, bar or space parts them, give --separator.",
        )
    return table.grid.problem(
        row.line,
        f"what the columns of {shown(row.cells)} hold is unclear. Name them in order with "
        "--columns, such as source,target,time. The other roles are relation, class, label, "
        "weight and split, and _ skips a column.",
    )


def _items(columns: str) -> list[str]:
    return [item.strip() for item in columns.replace(";", ",").rstrip(", ").split(",")]


def _is_named(name: str) -> bool:
    """False for the row numbers that pandas and R save with a table."""
    return vocabulary.words(name) not in ([], ["unnamed", "0"], ["index"])


def _states_direction(values: list[str]) -> bool:
    """Gephi's Type column is no relation."""
    return bool(values) and {text.lower() for text in values} <= {"directed", "undirected"}


def _position(table: Table, name: str) -> int:
    if table.header is None:
        raise UserError(f"{table.grid.name} has no header to find {name!r} in. Try --header.")
    for spelling in (str, str.casefold):
        names = [spelling(title) for title in table.header]
        if spelling(name) in names:
            return names.index(spelling(name))
    raise unknown("column", name, table.header)

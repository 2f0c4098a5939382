"""An exhibit as Markdown, LaTeX, CSV and plain text."""

import pandas as pd
from tabulate import tabulate

from bench import markup
from bench.papers.exhibits import Exhibit, Table


def markdown(exhibit: Exhibit) -> str:
    parts = [f"## {markup.markdown(exhibit.title)}"]
    if table := exhibit.table:
        header, *rows = ([*map(markup.markdown, row)] for row in (table.header, *table.rows))
        parts.append(tabulate(rows, header, "github", disable_numparse=True))
    if exhibit.drawn:
        parts.append(f"![]({exhibit.name}.png)")
    parts.append("\n".join(f"- {markup.markdown(note)}" for note in exhibit.notes))
    return "\n\n".join(parts) + "\n"


def latex(exhibit: Exhibit) -> str:
    """A float that needs only the packages booktabs and graphicx."""
    kind = "table" if exhibit.table else "figure"
    lines = [rf"\begin{{{kind}}}"]
    if exhibit.drawn:  # it carries its own title
        lines.append(_fitted(rf"\includegraphics{{{exhibit.name}.pdf}}"))
    else:
        lines.append(rf"\caption{{{markup.latex(exhibit.title)}}}\smallskip")
    if exhibit.table:
        lines.append(_fitted(_tabular(exhibit.table)))
    notes = [rf"{markup.latex(note)}\par" for note in exhibit.notes]
    lines += [r"\smallskip\footnotesize\raggedright", *notes, rf"\end{{{kind}}}"]
    return "\n".join(lines) + "\n"


def csv(exhibit: Exhibit) -> str:
    rows = [{key: markup.inert(cell) for key, cell in row.items()} for row in exhibit.data]
    return pd.DataFrame(rows, dtype=object).to_csv(index=False, lineterminator="\n")


def plain(exhibit: Exhibit) -> str:
    parts = [exhibit.title]
    if table := exhibit.table:
        widths = 44 if table.prose else None
        parts.append(tabulate(table.rows, table.header, disable_numparse=True, maxcolwidths=widths))
    return "\n\n".join([*parts, "\n".join(exhibit.notes)])


def _fitted(content: str) -> str:
    """Centred, and shrunk only if it is wider than the text."""
    box = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
    return f"\\centerline{{{box}{{%\n{content}}}}}"


def _tabular(table: Table) -> str:
    header, *rows = ([*map(markup.latex, row)] for row in (table.header, *table.rows))
    column = rf"p{{{0.9 / len(header):.2f}\linewidth}}" if table.prose else "l"
    styled = pd.DataFrame(rows).style.hide(axis="index").hide(axis="columns")
    body = styled.to_latex(column_format=column * len(header), hrules=True)
    # The header goes in by hand, because a styler refuses or reformats some column names.
    return body.replace("\\toprule\n", f"\\toprule\n{' & '.join(header)} \\\\\n", 1).rstrip()

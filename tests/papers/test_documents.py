import csv
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import bench
from bench.figures import colour
from bench.papers.figures import draw
from bench.papers.ledger import Data
from bench.workflows.reporting import read_sections
from tests.reference.papers import SCORES, made_up

COMMITTED = Path(__file__).parents[2] / "results" / "papers"
TEXT = r"=1+1 <b>x</b> | $a_b^$ & 5% #1 {y} \z ~ [w](v) *u* _t_ `s`"
CURVE = {
    "kind": "lines",
    "panels": {"dataset": ["a", "b"]},
    "series": {"model": ["cn", "jaccard"]},
    "x": {"train_links": [10, 20, 40]},
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.addresses = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A report in which every name is odd, and the figure that it drew."""
    root = tmp_path_factory.mktemp("report")
    made_up(
        root,
        lambda work, seed: None if work.protocol.get("train_links") == 20 else 0.5 + 0.2 * seed,
        title=TEXT,
        datasets={"a": {"label": TEXT}, "b": None},
        data={"b": Data(TEXT, "b", stand_in=True)},
        models={"cn": {"label": TEXT}, "jaccard": {"label": "[_x"}},
        items={"scores": SCORES | {"title": TEXT, "note": TEXT}, "curve": CURVE | {"title": TEXT}},
    )
    figures, save = [], Figure.savefig
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "savefig", lambda f, *a, **k: (figures.append(f), save(f, *a, **k)))
        bench.report(root)
    return root / "toy" / "quick", figures[0]


def test_the_page_needs_no_other_file_and_keeps_text_as_text(written):
    page = Page((written[0].parents[1] / "index.html").read_text(encoding="utf-8"))
    assert page.texts.count(TEXT) == 5  # two titles, a note, a row and a column
    assert "img" in page.tags and "b" not in page.tags
    assert all(each.startswith(("#", "data:image/png;base64,iVBOR")) for each in page.addresses)


def test_markdown_renders_back_to_the_text(written):
    text = (written[0] / "scores.md").read_text(encoding="utf-8")
    page = Page(MarkdownIt().enable("table").render(text))
    assert page.texts.count(TEXT) == 4
    assert page.tags == {"h2", "table", "thead", "tbody", "tr", "th", "td", "ul", "li"}


def test_csv_has_numbers_as_numbers_and_no_formula(written):
    with (written[0] / "scores.csv").open(encoding="utf-8") as file:
        first = next(csv.DictReader(file))
    assert first["rows"] == f"'{TEXT}"
    assert (float(first["mean"]), float(first["std"])) == pytest.approx((0.6, 0.02**0.5))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(written):
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "report.tex"]
    done = subprocess.run(command, cwd=written[0], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout.decode(errors="replace")


def test_latex_has_booktabs_and_no_live_syntax(written):
    text = (written[0] / "scores.tex").read_text(encoding="utf-8")
    assert all(rule in text for rule in (r"\toprule", r"\midrule", r"\bottomrule"))
    assert r"\$a\_b\textasciicircum{}\$ \& 5\% \#1 \{y\} \textbackslash{}z" in text


def test_a_figure_has_its_models_colours_gaps_bands_and_warnings(written):
    folder, figure = written
    first, second = figure.axes
    assert [line.get_color() for line in first.lines] == [colour("cn"), colour("jaccard")]
    np.testing.assert_allclose(first.lines[0].get_xydata(), [[10, 0.6], [20, np.nan], [40, 0.6]])
    assert len(first.collections) == 2
    assert (first.get_title(), second.get_title()) == (TEXT, "b †")
    small_print = " ".join(figure.subfigs[1].texts[0].get_text().split())
    assert all(words in small_print for words in ("quick", "NOT THE PUBLISHED DATA", "missing"))
    assert (folder / "curve.pdf").read_bytes().startswith(b"%PDF")


def test_no_weight_covers_another_in_a_drawing_of_attention(tmp_path, monkeypatch):
    section = next(each for each in read_sections(COMMITTED) if each.reader.paper.name == "pagnn")
    exhibit = next(each for each in section.exhibits if each.name == "fig-5")
    panels, save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda f, *a, **k: (panels.extend(f.axes), save(f, *a, **k))
    )
    draw(section.reader, exhibit, [tmp_path / "fig.png"])
    for axes in panels:
        boxes = [box for text in axes.texts if (box := text.get_bbox_patch())]
        outlines = [box.get_path().transformed(box.get_transform()) for box in boxes]
        assert outlines and not any(a.intersects_path(b) for a, b in combinations(outlines, 2))


def test_a_figure_goes_when_its_records_do(tmp_path):
    folder = made_up(tmp_path, lambda *_: None, items={"curve": CURVE}).ledger.folder
    (folder / "curve.png").touch()
    bench.report(tmp_path)
    assert not (folder / "curve.png").exists()
    assert "not done yet" in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_a_report_needs_no_torch(tmp_path):
    made_up(tmp_path / "papers", lambda *_: 0.5)
    script = "import sys, bench; bench.report(sys.argv[1]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True, timeout=120)


def test_a_folder_without_records_is_refused(tmp_path):
    with pytest.raises(bench.UserError, match="holds no paper's records"):
        bench.report(tmp_path / "nothing")


def test_the_committed_tables_follow_from_the_committed_records():
    sections = read_sections(COMMITTED)
    assert {section.reader.paper.name for section in sections} >= {"am-dgcnn", "pagnn"}
    for section in sections:
        for name, content in section.table_files().items():
            assert (section.folder / name).read_text(encoding="utf-8") == content, name
        gaps = {result.why for each in section.exhibits for result in each.results}
        assert gaps <= {"", "private"}

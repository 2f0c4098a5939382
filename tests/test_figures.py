import subprocess
import sys

import matplotlib
import pytest
from matplotlib.colors import is_color_like

from bench.figures import _LOOKS, colour, drawing, marker
from bench.registry import MODELS


def test_every_built_in_model_has_a_colour_of_its_own():
    assert _LOOKS.keys() == MODELS._built_in
    assert len({colour(model) for model in _LOOKS}) == len(_LOOKS)


def test_a_plugin_has_the_same_colour_in_every_process_and_figures_need_no_torch():
    code = "import sys, bench.figures as f; print(f.colour('mine'), 'torch' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == [colour("mine"), "False"]
    assert is_color_like(colour("mine"))
    assert marker("mine") not in {marker(model) for model in _LOOKS}


def test_a_figure_takes_any_text_and_leaves_the_settings_alone(tmp_path):
    with matplotlib.rc_context({"text.usetex": True}):
        with drawing(tmp_path / "a.png", tmp_path / "a.pdf", size=(2, 1)) as figure:
            figure.suptitle(r"$\nonsense{$")
        assert matplotlib.rcParams["text.usetex"]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert b"/CreationDate" not in pdf
    assert b"/Type3" not in pdf


def test_a_figure_that_fails_leaves_no_file(tmp_path):
    with pytest.raises(KeyError), drawing(tmp_path / "a.png", size=(2, 1)):
        raise KeyError
    assert not list(tmp_path.iterdir())

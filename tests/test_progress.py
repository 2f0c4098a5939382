import subprocess
import sys
import time

from bench import progress


def heard(capsys, text):
    said, deadline = "", time.monotonic() + 30
    while text not in said and time.monotonic() < deadline:
        time.sleep(0.01)
        said += capsys.readouterr().err
    return text in said


def test_a_long_wait_is_reported_without_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(progress, "FIRST_LINE", 0.01)
    with progress.progress_bar("Trials", 30, done=2) as advance:
        advance(1, "best 0.9")
        assert heard(capsys, "(best 0.9)\n")
        assert heard(capsys, "Trials: 3 of 30 done after 0:00:")
    with progress.waiting("Reading"):
        assert heard(capsys, "Reading...")


def test_a_short_wait_says_nothing(capsys):
    with progress.progress_bar("Trials", None) as advance, progress.waiting("Reading"):
        advance()
    assert capsys.readouterr() == ("", "")


def test_a_notebook_without_widgets_gets_no_warning():
    notebook = """
import sys, types
sys.modules["IPython"] = types.SimpleNamespace(
    get_ipython=lambda: types.SimpleNamespace(config={"IPKernelApp": {}})
)
sys.modules["ipywidgets"] = None
import bench.progress, tqdm.auto
"""
    done = subprocess.run([sys.executable, "-c", notebook], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")

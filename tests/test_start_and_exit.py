"""What a command's process spares itself."""

import subprocess
import sys

import pytest

PLUGIN = """
class Notes:
    file = open("notes.log", "w")

Notes.file.write("loaded")
"""


def run(folder, *words):
    command = [sys.executable, "-X", "importtime", "-m", "bench", "run", "-d", "synthetic:nodes=99"]
    return subprocess.run(
        [*command, *words], cwd=folder, capture_output=True, text=True, check=True
    )


@pytest.mark.parametrize(("model", "imports_torch"), [("cn", False), ("pinsage-gcn", True)])
def test_only_a_network_imports_torch(tmp_path, model, imports_torch):
    assert (" torch.nn\n" in run(tmp_path, "-m", model).stderr) == imports_torch


def test_a_plug_in_s_open_file_is_flushed(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    run(tmp_path, "-m", "cn", "--plugin", "mine.py")
    assert (tmp_path / "notes.log").read_text() == "loaded"

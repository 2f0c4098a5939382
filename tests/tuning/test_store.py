import pytest

from bench import UserError
from bench.tuning.space import Space
from bench.tuning.store import open_store, read_study


@pytest.fixture
def opened(tmp_path):
    return lambda: open_store(tmp_path, "graph", {"engine": "random"}, Space.load("katz"))


@pytest.fixture
def folder(opened):
    with opened() as store:
        store.note_running([{"beta": 0.01}])
    return store.folder


def test_a_new_study_states_its_format(folder):
    assert read_study(folder / "study.db").user_attrs["format"] == 1


def test_an_emptied_study_is_named(folder, opened):
    (folder / "study.db").write_bytes(b"")
    with pytest.raises(UserError, match=r"study\.db is damaged"), opened():
        pass


@pytest.mark.parametrize("content", ["", "{", "3", '[{"other": 1}]'])
def test_a_damaged_note_of_running_trials_is_ignored(folder, opened, content):
    (folder / "running.json").write_text(content)
    with opened() as store:
        assert store.interrupted() == []


def test_only_our_own_scratch_files_are_cleared(folder, opened):
    (folder / ".ipynb_checkpoints").mkdir()
    (folder / ".notes").touch()
    (folder / f".{'0f' * 16}.csv").touch()
    with opened() as store:
        assert store.interrupted() == [{"beta": 0.01}]
    assert {path.name for path in folder.glob(".*")} == {".ipynb_checkpoints", ".notes"}

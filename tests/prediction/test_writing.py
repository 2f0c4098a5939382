import numpy as np
import openpyxl
import pandas as pd
import pytest

from bench.errors import UserError
from bench.prediction.writing import write_table

IDS = ["=1+1", "007", "NA", "1e5", "#N/A", 'a,"b"\tc', "é", "9007199254740993"]
TABLE = pd.DataFrame({"source": IDS, "target": IDS[::-1], "score": [np.nan, *[0.5] * 7]})


def test_excel_holds_ids_as_text(tmp_path):
    write_table(TABLE, tmp_path / "out.xlsx")
    sources, _, scores = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [(cell.value, cell.data_type) for cell in sources[1:]] == [(id, "s") for id in IDS]
    assert [cell.value for cell in scores[:3]] == ["score", None, 0.5]


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".tsv", "\t")])
def test_text_holds_ids_as_written(tmp_path, suffix, separator):
    write_table(TABLE, path := tmp_path / f"out{suffix}")
    assert list(pd.read_csv(path, sep=separator, dtype=str, na_filter=False)["source"]) == IDS


def test_a_carriage_return_stays_within_its_id(tmp_path):
    write_table(table := TABLE.assign(target="a\rb"), path := tmp_path / "out.csv")
    assert list(pd.read_csv(path)["target"]) == list(table["target"])


def test_parquet_holds_the_table(tmp_path):
    write_table(TABLE, tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), TABLE)


@pytest.mark.parametrize("text", ["a\x01", "a\rb", "a_x0020_b", "a" * 40_000], ids=len)
def test_what_excel_cannot_hold_is_refused_and_the_old_file_kept(tmp_path, text):
    (path := tmp_path / "out.xlsx").write_text("old")
    with pytest.raises(UserError, match="Excel cannot hold"):
        write_table(TABLE.assign(target=text), path)
    assert path.read_text() == "old"

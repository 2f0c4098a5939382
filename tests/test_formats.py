"""What the first release stored must stay readable. Never regenerate these samples."""

import gzip
import shutil
from pathlib import Path

import pytest

import bench
from bench.papers.ledger import Ledger
from bench.records import Measurement, Records, Run
from bench.tuning.space import Space
from bench.tuning.store import Store, read_study

SAMPLES = Path(__file__).with_name("samples")
PAPERS = SAMPLES / "papers-1"
KEY = "e53e1fcbc464bc3f550d"


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "study.db"
    path.write_bytes(gzip.decompress((SAMPLES / "study-1.db.gz").read_bytes()))
    return path


def test_a_run_opens():
    run = Records(PAPERS).find(Run, "s_ten.csv", KEY)
    assert (run.model, run.seed, run.test["auc"], run.links["train"]) == ("cn", 0, 0.0, 16)


def test_a_measurement_opens():
    (counts,) = Records(PAPERS).all(Measurement)
    assert (counts.kind, counts.values["shown"]["nodes"]) == ("counts", 10)


def test_a_ledger_opens_and_leads_to_its_table(tmp_path):
    ledger = Ledger.read(PAPERS / "paper" / "quick")
    assert (ledger.data["drugs"].name, len(ledger.lines)) == ("s_ten.csv", 5)
    bench.report(shutil.copytree(PAPERS, tmp_path / "papers"))
    assert "0.250 ± 0.354" in (tmp_path / "papers/paper/quick/table-2.md").read_text("utf-8")


def test_a_study_opens(database):
    study = read_study(database)
    trials = Store(
        database.parent, Space.load("katz", {"beta": {"low": 0.0001, "high": 0.1}}), study
    ).trials
    assert study.user_attrs["format"] == 1
    assert [trial.state for trial in trials] == ["complete"] * 3
    assert (trials[0].point, trials[0].value, trials[0].curve) == ({"beta": 0.001}, 0.5, (0.5,))


def test_a_newer_study_asks_for_an_upgrade(database):
    read_study(database).set_user_attr("format", 2)
    with pytest.raises(bench.UserError, match="newer release"):
        read_study(database)


@pytest.mark.parametrize("damage", [('"notes": []', '"notes": null'), ('"curve": [', "")])
def test_a_damaged_record_counts_as_missing(tmp_path, damage):
    records, names = Records(shutil.copytree(PAPERS, tmp_path / "copy")), ("s_ten.csv", KEY)
    path = records.path(Run, *names)
    path.write_text(path.read_text().replace(*damage))
    assert records.find(Run, *names) is None

import pytest

import bench
from bench.workflows import long_jobs

SMALL = "synthetic:nodes=60,edges=200"


@pytest.mark.parametrize(
    ("model", "advice"), [("cn", None), ("ncn", "--train-links"), ("deepwalk", "walks=2")]
)
def test_only_the_models_that_a_size_slows_are_announced(
    model, advice, monkeypatch, caplog, tmp_path
):
    bench.run(model, SMALL, out=tmp_path, threads=1)
    assert "hours" not in caplog.text
    monkeypatch.setattr(long_jobs, "MANY_EXAMPLES", 50)
    monkeypatch.setattr(long_jobs, "MANY_NODES", 50)
    bench.run(model, SMALL, out=tmp_path, threads=1)
    notices = [message for message in caplog.messages if "hours" in message]
    assert [advice in notice for notice in notices] == [True] * bool(advice)

"""`bench run`"""

from pathlib import Path
from typing import Any

import bench
from bench.cli.options import (
    DatasetName,
    Json,
    Metric,
    ModelName,
    Out,
    Save,
    Seed,
    Seeds,
    Settings,
    assignments,
    shared,
)
from bench.cli.output import show
from bench.options import Compute, Protocol, Reading

EXAMPLE = "bench run --model am-dgcnn --dataset demo --seeds 3 --set lr=0.001"


@shared(Reading, Protocol, Compute)
def command(
    model: ModelName,
    dataset: DatasetName,
    settings: Settings = None,
    seed: Seed = 0,
    seeds: Seeds = 1,
    metric: Metric = "auc",
    out: Out = Path("results"),
    save: Save = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Train one model and score it."""
    result = bench.run(
        model,
        dataset,
        params=assignments(settings),
        seed=seed,
        seeds=seeds,
        metric=metric,
        out=out,
        save=save,
        **options,
    )
    show(result, as_json)

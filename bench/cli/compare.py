"""`bench compare`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import bench
from bench.cli.options import (
    DatasetName,
    Engine,
    Json,
    Metric,
    Out,
    Seed,
    Seeds,
    Settings,
    assignments,
    shared,
)
from bench.cli.output import show
from bench.options import Compute, Protocol, Reading

EXAMPLE = "bench compare --dataset demo --models relation-profile,am-dgcnn,rel-dgcnn"

Models = Annotated[
    str | None,
    Option(metavar="A,B,C|all", help="The models. Default: all that suit the task, bar ablations."),
]
Trials = Annotated[
    int | None, Option(help="Tune each model with so many trials for each seed. Default: none.")
]
Save = Annotated[Path | None, Option(metavar="FILE", help="Save the winner, for `bench predict`.")]


@shared(Reading, Protocol, Compute)
def command(
    dataset: DatasetName,
    models: Models = None,
    settings: Settings = None,
    seed: Seed = 0,
    seeds: Seeds = 3,
    trials: Trials = None,
    engine: Engine = "deephyper",
    metric: Metric = "auc",
    out: Out = Path("results"),
    save: Save = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Rank models by validation score, on the same splits. Run it again to resume."""
    result = bench.compare(
        dataset,
        models=models,
        params=assignments(settings),
        seed=seed,
        seeds=seeds,
        trials=trials,
        engine=engine,
        metric=metric,
        out=out,
        save=save,
        **options,
    )
    show(result, as_json)

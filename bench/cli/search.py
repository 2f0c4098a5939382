"""`bench search`"""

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
    Save,
    Settings,
    assignments,
    shared,
)
from bench.cli.output import show
from bench.options import Compute, Protocol, Reading

EXAMPLE = "bench search --model am-dgcnn --dataset demo --trials 10"

Model = Annotated[
    str | None,
    Option("--model", "-m", help="A name from `bench list models`, unless the space lists some."),
]
Trials = Annotated[
    int | None, Option(help="Trials in all, stored ones included. Default: 30, unless timed.")
]
Timeout = Annotated[str | None, Option(help="Stop after so many seconds, or 30m, or 2h.")]
Space = Annotated[
    Path | None, Option(metavar="FILE", help="A YAML search space. Default: the model's own.")
]
Seed = Annotated[int, Option(min=0, help="Seeds the split, the engine and every trial.")]
Prune = Annotated[bool, Option(help="Stop hopeless trials early.")]
FromDefaults = Annotated[bool, Option(help="Try the model's defaults first.")]


@shared(Reading, Protocol, Compute)
def command(
    *,
    model: Model = None,
    dataset: DatasetName,
    engine: Engine = "deephyper",
    trials: Trials = None,
    timeout: Timeout = None,
    space: Space = None,
    settings: Settings = None,
    seed: Seed = 0,
    metric: Metric = "auc",
    prune: Prune = True,
    from_defaults: FromDefaults = True,
    out: Out = Path("results"),
    save: Save = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Tune a model on validation links, and test the winner. Run it again to resume."""
    result = bench.search(
        model,
        dataset,
        engine=engine,
        trials=trials,
        timeout=timeout,
        space=space,
        params=assignments(settings),
        seed=seed,
        metric=metric,
        prune=prune,
        from_defaults=from_defaults,
        out=out,
        save=save,
        **options,
    )
    show(result, as_json)

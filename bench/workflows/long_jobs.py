"""Says at the start when a job will take hours, and how to shorten it."""

import logging
from collections.abc import Iterable

from bench.registry import MODELS
from bench.tasks.task import Schema

MANY_EXAMPLES = 1_000_000
MANY_NODES = 200_000

log = logging.getLogger(__name__)


def announce_if_long(schema: Schema, models: Iterable[str]) -> None:
    defaults = {model: MODELS[model].defaults() for model in models}
    if schema.train_links > MANY_EXAMPLES and any("batch_size" in has for has in defaults.values()):
        log.warning(
            "A network may take hours to train on %s examples. --train-links 100000 trains on a "
            "sample of them, and keeps the whole graph.",
            f"{schema.train_links:,}",
        )
    walkers = [model for model, has in defaults.items() if "walks" in has]
    if schema.num_nodes > MANY_NODES and walkers:
        log.warning(
            "Embedding %s nodes may take hours for %s. --set walks=2 takes a fifth of the default.",
            f"{schema.num_nodes:,}",
            " and ".join(walkers),
        )

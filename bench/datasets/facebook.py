"""Ten Facebook ego networks (McAuley and Leskovec 2012), joined into one graph."""

import tarfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from bench.datasets.assembly import assemble
from bench.datasets.caching import cached_dataset
from bench.datasets.damage import reading_errors
from bench.datasets.fetching import Remote, locate
from bench.tasks.dataset import Dataset

UPSTREAM = "https://snap.stanford.edu/data"
CHECKSUM = "dfc7f6829c0123a43605b92a8c8fbd058d8601b13d2aa95af8ffd3b7e2a0b888"


def facebook(folder: Path | None = None) -> Dataset:
    remote = Remote("facebook.tar.gz", f"{UPSTREAM}/facebook.tar.gz", CHECKSUM)
    files = locate("facebook", [remote], folder)
    return cached_dataset(files, "facebook", lambda: _read(*files))


def _read(path: Path) -> Dataset:
    with reading_errors(path), tarfile.open(path) as archive:
        texts = {
            Path(member.name).name: file.read().decode()
            for member in archive
            if member.isfile() and (file := archive.extractfile(member))
        }
        egos = sorted(int(name.removesuffix(".edges")) for name in texts if name.endswith(".edges"))
        if not egos:
            raise ValueError("it holds no .edges file")
        networks = [_ego_network(ego, texts) for ego in egos]
    links, owners, traits = (np.concatenate(column) for column in zip(*networks, strict=True))

    node_ids = pd.Index(np.unique(links))
    # Each ego numbers its features in its own way; their names are shared.
    columns, names = pd.factorize(traits, sort=True)
    features = np.zeros((len(node_ids), len(names)), np.float32)
    features[node_ids.get_indexer(owners), columns] = 1
    pairs = node_ids.get_indexer(links.ravel())
    return assemble("facebook", node_ids, pairs, features=features, protocol={"split": "75/5/20"})


def _ego_network(ego: int, texts: Mapping[str, str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The links, and for each feature that is set, its owner and its name."""
    lines = texts[f"{ego}.featnames"].splitlines()
    names = np.array([line.partition(" ")[2] for line in lines], object)
    profiles = f"{ego} {texts[f'{ego}.egofeat']}\n{texts[f'{ego}.feat']}"
    rows = np.fromstring(profiles, np.int64, sep=" ").reshape(-1, 1 + len(names))
    people = rows[:, 0]
    owner, trait = np.nonzero(rows[:, 1:])
    # The .edges file leaves out the ego, who is a friend of everyone with a profile.
    spokes = np.column_stack([np.full(len(people) - 1, ego), people[1:]])
    among = np.array(texts[f"{ego}.edges"].split(), np.int64).reshape(-1, 2)
    return np.concatenate([spokes, among]), people[owner], names[trait]

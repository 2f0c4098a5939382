"""Finds a dataset's raw files, downloads those that are missing, and checks them all."""

import hashlib
import logging
import os
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.cache import cache_folder
from bench.datasets.damage import reading_errors
from bench.errors import UserError
from bench.progress import waiting
from bench.storage import replacing

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Remote:
    """One of upstream's files."""

    name: str
    url: str
    checksum: str | None  # SHA-256, "md5:..." or "git:..."; None for a zip that has none published

    def is_at(self, path: Path) -> bool:
        """Whether `path` holds this file, undamaged."""
        if self.checksum is None:
            return zipfile.is_zipfile(path)  # whole; each member's CRC is checked as it is read
        algorithm, _, expected = self.checksum.rpartition(":")
        hashed = hashlib.new({"": "sha256", "git": "sha1"}.get(algorithm, algorithm))
        if algorithm == "git":
            hashed.update(b"blob %d\0" % path.stat().st_size)
        with reading_errors(path), path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashed).hexdigest() == expected


def fetch(dataset: str, remotes: Sequence[Remote]) -> list[Path]:
    """The path of each file: under $BENCH_DATA, which is never written, or else in the cache."""
    paths, wanted = [], []
    for remote in remotes:
        path = supplied(dataset, remote.name)
        if path and not remote.is_at(path):
            raise UserError(
                f"{path} is damaged, or is not the published file. Replace it with {remote.url}, "
                f"or use {dataset}@{path.parent} to read it as other than the published data."
            )
        if not path:
            path = downloads(dataset) / remote.name
            if not (path.is_file() and remote.is_at(path)):
                wanted.append(remote)
        paths.append(path)
    for done, remote in enumerate(wanted):
        _download(dataset, remote, still_needed=wanted[done:])
    return paths


def supplied(dataset: str, name: str) -> Path | None:
    """A file or folder that the user has put in $BENCH_DATA."""
    root = os.environ.get("BENCH_DATA")
    return path if root and (path := Path(root, dataset, name)).exists() else None


def downloads(dataset: str) -> Path:
    return cache_folder() / "downloads" / dataset


def locate(dataset: str, remotes: Sequence[Remote], folder: Path | None) -> list[Path]:
    """Upstream's files, or those of the same names in `folder`, unchecked."""
    if folder is None:
        return fetch(dataset, remotes)
    paths = [find(folder, remote.name) for remote in remotes]
    if missing := [remote.name for remote, path in zip(remotes, paths, strict=True) if not path]:
        raise UserError(f"{dataset}@{folder} needs {', '.join(missing)} in that folder.")
    return [path for path in paths if path]


def find(folder: Path, name: str) -> Path | None:
    """A file in `folder`, which may be gzipped."""
    return next((path for path in (folder / name, folder / f"{name}.gz") if path.is_file()), None)


def check_counts(
    dataset: str, source: Path, found: Mapping[str, int], published: Mapping[str, int]
) -> None:
    """Stands in for a checksum where upstream gives none."""
    for what, count in published.items():
        if found.get(what, 0) != count:
            folder = source if source.is_dir() else source.parent
            raise UserError(
                f"{source} is not the published {dataset}: it has {found.get(what, 0):,} {what}, "
                f"not {count:,}. Replace it, or use {dataset}@{folder} to read it as it is."
            )


def _download(dataset: str, remote: Remote, still_needed: Sequence[Remote]) -> None:
    path = downloads(dataset) / remote.name
    damaged = f"{path} is damaged. " if path.exists() else ""

    def failure(cause: object) -> UserError:
        files = "".join(f"\n  {needed.name}  from  {needed.url}" for needed in still_needed)
        return UserError(
            f"{damaged}Could not download {remote.name}: {cause}. "
            f"Put these in {path.parent} or in $BENCH_DATA/{dataset}:{files}"
        )

    if os.environ.get("BENCH_OFFLINE", "") not in ("", "0"):
        raise failure("BENCH_OFFLINE is set")
    import pooch
    import requests

    log.warning("%sDownloading %s", damaged, remote.url)
    download = pooch.HTTPDownloader(chunk_size=1 << 20, headers={"User-Agent": "linkpred-bench"})
    try:
        with replacing(path) as scratch, waiting(f"Downloading {remote.name}"):
            download(remote.url, scratch, None)
            if not remote.is_at(scratch):
                raise failure("what arrived is damaged, or is not the published file")
    except requests.HTTPError as error:
        raise failure(f"the server answered {str(error).partition(' for url')[0]}") from error
    except requests.RequestException as error:
        raise failure(f"the connection failed ({type(error).__name__})") from error
    except OSError as error:
        raise failure(error) from error

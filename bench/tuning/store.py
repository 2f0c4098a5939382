"""A search's folder. Only the coordinator writes to it, under a lock.

A trial enters the Optuna study whole, in one transaction, once it has ended. So whenever the
process dies, the study holds exactly the finished trials.
"""

import json
import logging
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import optuna
from filelock import FileLock, Timeout
from optuna.exceptions import StorageInternalError
from sqlalchemy import NullPool
from sqlalchemy.exc import DatabaseError

from bench.errors import UserError
from bench.records import Run, slug
from bench.storage import digest, replacing
from bench.tuning.space import Point, Space
from bench.tuning.trial import Trial
from bench.workers.outcome import Outcome

STUDY_NAME = "search"
FORMAT = 1
SCRATCH = "." + "[0-9a-f]" * 32 + "*"  # as `replacing` names them

log = logging.getLogger(__name__)


class Store:
    def __init__(self, folder: Path, space: Space, study: optuna.Study) -> None:
        self.folder, self._space, self._study = folder, space, study
        # Anything else was added by another program, such as a dashboard.
        ours = [frozen for frozen in study.get_trials() if "threads" in frozen.user_attrs]
        self.trials = [Trial.thawed(frozen, space) for frozen in ours]

    def add(self, trial: Trial) -> None:
        self._study.add_trial(trial.frozen(self._space))
        self.trials.append(trial)

    def note_running(self, points: Sequence[Point]) -> None:
        with replacing(self.folder / "running.json") as scratch:
            scratch.write_text(json.dumps(list(points)))

    def interrupted(self) -> list[Point]:
        """The points last noted as running. Some may have finished since."""
        try:
            points = json.loads((self.folder / "running.json").read_bytes())
            return [{name: point[name] for name in self._space.dimensions} for point in points]
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return []  # the engine proposes others

    def keep_leader(self, outcome: Outcome) -> None:
        """Keeps what the best trial so far learnt, so that the winner needs no second training."""
        state = outcome.state or {}
        if all(isinstance(each, np.ndarray) and each.dtype != object for each in state.values()):
            about = json.dumps({"run": asdict(outcome.result()), "names": list(state)})
            with replacing(self.folder / "leader.npz") as scratch:
                np.savez(scratch, *state.values(), about=about)

    def leader(self, key: str) -> Outcome | None:
        """What `keep_leader` kept, if it is the run with that key."""
        try:
            with np.load(self.folder / "leader.npz") as kept:
                about = json.loads(kept["about"].item())
                state = {name: kept[f"arr_{at}"] for at, name in enumerate(about["names"])}
        except (OSError, ValueError, EOFError, BadZipFile):
            return None
        return Outcome(Run(**about["run"]), state=state) if about["run"]["key"] == key else None


def has_searched(out: Path, space: Space) -> bool:
    """Whether `out` holds any search of the space's models."""
    return any(out.glob(f"searches/{_prefix(space)}-*"))


def _prefix(space: Space) -> str:
    return slug("-".join(space.models))


@contextmanager
def open_store(
    out: Path, dataset: str, identity: Mapping[str, Any], space: Space
) -> Iterator[Store]:
    """The store for `identity`, which is all that decides the trials. Any change starts another."""
    parts = (_prefix(space), slug(dataset), identity["engine"], digest(identity)[:12])
    folder = out / "searches" / "-".join(parts)
    database = folder / "study.db"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            for scratch in folder.glob(SCRATCH):  # left by a kill in the middle of a write
                scratch.unlink()
            if not database.exists():
                _explain_fresh_start(folder, identity)
                _create(database, identity)
            yield Store(folder, space, read_study(database))
    except (OSError, DatabaseError, StorageInternalError) as error:
        raise UserError(_trouble(folder, error)) from error


def read_study(database: Path) -> optuna.Study:
    try:
        study = optuna.load_study(study_name=STUDY_NAME, storage=_storage(database))
    except KeyError:
        raise UserError(_damaged(database, "it holds no search")) from None
    if study.user_attrs.get("format", FORMAT) > FORMAT:
        raise UserError(f"{database} was written by a newer release. Upgrade linkpred-bench.")
    return study


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.warning("The same search is running in %s. Waiting for it to end.", folder)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _storage(database: Path) -> optuna.storages.RDBStorage:
    # The path stays out of the URL, where braces, ? and % would have meanings.
    connect = {"creator": lambda: sqlite3.connect(database, timeout=60), "poolclass": NullPool}
    return optuna.storages.RDBStorage("sqlite:///study.db", engine_kwargs=connect)


def _create(database: Path, identity: Mapping[str, Any]) -> None:
    with replacing(database.with_name("search.json")) as scratch:
        scratch.write_text(json.dumps(identity, indent=2) + "\n")
    with replacing(database) as scratch:
        study = optuna.create_study(
            storage=_storage(scratch), study_name=STUDY_NAME, direction="maximize"
        )
        study.set_user_attr("format", FORMAT)
        study.set_user_attr("search", identity)


def _explain_fresh_start(folder: Path, identity: Mapping[str, Any]) -> None:
    """Tells a user who expected to resume what has changed since the latest such search."""
    others = list(folder.parent.glob(f"{folder.name.rpartition('-')[0]}-*/search.json"))
    if latest := max(others, key=lambda path: path.stat().st_mtime, default=None):
        with suppress(ValueError):
            before, now = json.loads(latest.read_bytes()), json.loads(json.dumps(identity))
            changed = [name for name in now if now[name] != before.get(name)]
            if changed and "seed" not in changed:  # nobody expects another seed to resume
                log.info("A new search: %s differs in its %s.", latest.parent, ", ".join(changed))


def _trouble(folder: Path, error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    if type(error) is sqlite3.DatabaseError:
        return _damaged(folder / "study.db", error)
    return (
        f"Cannot write to {folder}: {getattr(error, 'strerror', None) or error}. The finished "
        "trials are safe. Free some space or mend the permissions, and run the same command again."
    )


def _damaged(database: Path, cause: object) -> str:
    return f"{database} is damaged ({cause}). Move it away to start afresh."

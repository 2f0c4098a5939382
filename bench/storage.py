"""Fingerprints, and files that are either whole or absent."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

HUGE = 2e9  # bytes


def digest(*parts: Any) -> str:
    """A short hash of arrays, bytes and JSON values."""
    hashed = hashlib.sha256()
    for part in parts:
        mapped = huge_map(part)
        if mapped is not None and mapped.filename and (file := Path(mapped.filename)).exists():
            status = file.stat()  # reading it would pull gigabytes into memory
            hashed.update(f"{file}{status.st_size}{status.st_mtime_ns}{part.shape}".encode())
        elif isinstance(part, np.ndarray):
            hashed.update(f"{part.dtype}{part.shape}".encode())
            hashed.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        elif isinstance(part, bytes):
            hashed.update(part)
        else:
            hashed.update(json.dumps(part, sort_keys=True).encode())
        hashed.update(b"\0")
    return hashed.hexdigest()[:20]


def huge_map(part: Any) -> np.memmap | None:
    """The memory map behind a huge array, if the array is the whole of it."""
    if not isinstance(part, np.ndarray) or part.nbytes < HUGE:
        return None
    mapped = part if isinstance(part, np.memmap) else part.base
    return mapped if isinstance(mapped, np.memmap) and mapped.nbytes == part.nbytes else None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path, with the same suffix, that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)

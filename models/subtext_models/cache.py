"""The user's cache of bundles that are assembled from downloads, once each."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from subtext_models.bundle import Bundle, open_bundle
from subtext_models.errors import ModelError

Notice = Callable[[str], None]


def place(name: str) -> Path:
    return Path(os.environ.get("SUBTEXT_CACHE") or user_cache_path("subtext")) / name


def find(name: str) -> Bundle | None:
    """The bundle, if it is there and whole."""
    try:
        return open_bundle(place(name))
    except ModelError:
        return None


def prepare(name: str, make: Callable[[Path], None]) -> Bundle:
    # A whole cache is read without the lock, so it may be read-only.
    if ready := find(name):
        return ready
    folder = place(name)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if made_meanwhile := find(name):
                return made_meanwhile
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            return open_bundle(folder)
    except OSError as error:
        raise ModelError(
            f"could not write the model cache ({error}); set SUBTEXT_CACHE to a writable folder"
        ) from error

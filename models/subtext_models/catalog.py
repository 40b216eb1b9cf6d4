"""Turns a model's name into a loaded model: `default`, `classic` or a folder.

`default` ships as an adapter. An adapter is assembled with its base once, into the user's cache.
"""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from subtext_models.bundle import MANIFEST, SHIPPED, Bundle, checksum, open_bundle
from subtext_models.errors import ModelError
from subtext_models.hardware import Hardware
from subtext_models.interface import ReplyModel
from subtext_models.recurrent.runtime import RecurrentModel
from subtext_models.transformer.runtime import TransformerModel

# Raise this when assembly changes, so that cached bundles are made again.
ASSEMBLY_VERSION = 2

Notice = Callable[[str], None]


def locate(name: str) -> Bundle:
    """The bundle as it is stored, which for `default` is only an adapter."""
    return open_bundle(SHIPPED.get(name) or Path(name).expanduser())


def cache_folder(adapter: Bundle) -> Path:
    root = Path(os.environ.get("SUBTEXT_CACHE") or user_cache_path("subtext"))
    return root / f"model-{checksum(adapter.folder / MANIFEST)[:16]}-{ASSEMBLY_VERSION}"


def find_ready(name: str) -> Bundle | None:
    """The bundle that serves a model, or None if it has yet to be assembled."""
    bundle = locate(name)
    return _open_if_whole(cache_folder(bundle)) if bundle.family == "adapter" else bundle


def prepare(name: str, notice: Notice = lambda line: None) -> Bundle:
    """A bundle that is ready to serve. Only the first use of an adapter needs the network."""
    # A whole cache is read without the lock, so it may be read-only.
    if ready := find_ready(name):
        return ready
    bundle = locate(name)
    folder = cache_folder(bundle)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            return _open_if_whole(folder) or _assemble(bundle, folder, notice)
    except OSError as error:
        raise ModelError(
            f"could not write the model cache ({error}); set SUBTEXT_CACHE to a writable folder"
        ) from error


def open_model(bundle: Bundle, hardware: Hardware) -> ReplyModel:
    if bundle.family == "recurrent":
        return RecurrentModel(bundle, hardware)
    if bundle.family == "transformer":
        return TransformerModel(bundle, hardware)
    raise ModelError(f"{bundle.folder} holds a `{bundle.family}` model; upgrade Subtext")


def load(name: str, hardware: Hardware | None = None) -> ReplyModel:
    return open_model(prepare(name), hardware or Hardware())


def _open_if_whole(folder: Path) -> Bundle | None:
    try:
        return open_bundle(folder)
    except ModelError:
        return None


def _assemble(adapter: Bundle, folder: Path, notice: Notice) -> Bundle:
    from subtext_models.transformer.assembly import assemble

    notice(f"First use: fetching {adapter.settings['origin']['name']} and preparing the model.")
    shutil.rmtree(folder, ignore_errors=True)
    assemble(adapter, folder)
    return open_bundle(folder)

"""Turns a model's name into a loaded model: `default`, `classic` or a folder.

`default` ships as an adapter. An adapter is assembled with its base once, into the user's cache.
"""

from pathlib import Path

from subtext_models import cache
from subtext_models.bundle import MANIFEST, SHIPPED, Bundle, checksum, open_bundle
from subtext_models.errors import ModelError
from subtext_models.hardware import Hardware
from subtext_models.interface import ReplyModel
from subtext_models.recurrent.runtime import RecurrentModel
from subtext_models.transformer.runtime import TransformerModel

# Raise this when assembly changes, so that cached bundles are made again.
ASSEMBLY_VERSION = 2


def locate(name: str) -> Bundle:
    """The bundle as it is stored, which for `default` is only an adapter."""
    return open_bundle(SHIPPED.get(name) or Path(name).expanduser())


def find_ready(name: str) -> Bundle | None:
    """The bundle that serves a model, or None if it has yet to be assembled."""
    bundle = locate(name)
    return cache.find(_cached_name(bundle)) if bundle.family == "adapter" else bundle


def prepare(name: str, notice: cache.Notice = lambda line: None) -> Bundle:
    """A bundle that is ready to serve. Only the first use of an adapter needs the network."""
    bundle = locate(name)

    def make(folder: Path) -> None:
        from subtext_models.transformer.assembly import assemble

        notice(f"First use: fetching {bundle.settings['origin']['name']} and preparing the model.")
        assemble(bundle, folder)

    return cache.prepare(_cached_name(bundle), make) if bundle.family == "adapter" else bundle


def open_model(bundle: Bundle, hardware: Hardware) -> ReplyModel:
    if bundle.family == "recurrent":
        return RecurrentModel(bundle, hardware)
    if bundle.family == "transformer":
        return TransformerModel(bundle, hardware)
    raise ModelError(f"{bundle.folder} holds a `{bundle.family}` model; upgrade Subtext")


def load(name: str, hardware: Hardware | None = None) -> ReplyModel:
    return open_model(prepare(name), hardware or Hardware())


def _cached_name(adapter: Bundle) -> str:
    return f"model-{checksum(adapter.folder / MANIFEST)[:16]}-{ASSEMBLY_VERSION}"

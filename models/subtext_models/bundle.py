"""A bundle is a folder of model files and a manifest of their checksums.

The manifest is written last, so a folder that has one is complete.
"""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from subtext_models.errors import ModelError

FORMAT_VERSION = 1
MANIFEST = "bundle.json"
CARD = "README.md"
SCRATCH = ".writing-"
SHIPPED = {name: Path(__file__).parent / "data" / name for name in ("default", "classic")}


@dataclass(frozen=True)
class Bundle:
    folder: Path
    family: str
    settings: dict[str, Any]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing_bundle(folder: Path, family: str, settings: dict[str, Any]) -> Iterator[Path]:
    """Yield a scratch folder; its files replace the bundle in `folder` once all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    manifest = folder / MANIFEST
    old = _read_manifest(folder)["files"] if manifest.exists() else {}
    edited = CARD in old and (folder / CARD).exists() and checksum(folder / CARD) != old[CARD]
    with tempfile.TemporaryDirectory(dir=folder, prefix=SCRATCH) as name:
        scratch = Path(name)
        yield scratch
        files = {path.name: checksum(path) for path in sorted(scratch.iterdir())}
        described = {"format": FORMAT_VERSION, "family": family, "settings": settings}
        (scratch / MANIFEST).write_text(json.dumps(described | {"files": files}, indent=2) + "\n")
        if edited:  # The user's card stays, and still differs from its checksum next time.
            shutil.copyfile(folder / CARD, scratch / CARD)
        for name in [*files, MANIFEST]:
            # safetensors writes owner-only files, and a server often runs as another user.
            (scratch / name).chmod((scratch / MANIFEST).stat().st_mode)
            (scratch / name).replace(folder / name)
    for left_by_a_kill in folder.glob(f"{SCRATCH}*"):
        shutil.rmtree(left_by_a_kill)
    for name in old.keys() - files.keys():
        (folder / name).unlink(missing_ok=True)


def open_bundle(folder: Path) -> Bundle:
    """Read a bundle's manifest and verify every file against it."""
    manifest = _read_manifest(folder)
    for name, expected in manifest["files"].items():
        path = folder / name
        if not path.is_file():
            raise ModelError(f"{path} is missing; copy or export the model again")
        # The card is for people, who may edit it.
        if name != CARD and checksum(path) != expected:
            raise ModelError(f"{path} is damaged (wrong checksum); copy or export the model again")
    return Bundle(folder, manifest["family"], manifest["settings"])


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise ModelError(
            f"{folder} is not a model: it has no {MANIFEST}. "
            "Name `default`, `classic` or a folder that `corpus-tools train` or `export` wrote"
        )
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        if manifest["format"] > FORMAT_VERSION:
            raise ModelError(f"{folder} has bundle format {manifest['format']}; upgrade Subtext")
        if any(Path(name).name != name for name in manifest["files"]):
            raise ModelError(f"{path} names a file outside its folder; export the model again")
        return {key: manifest[key] for key in ("family", "settings", "files")}
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path} is damaged ({error}); copy or export the model again") from error

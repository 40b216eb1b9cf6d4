"""The output folder. Only our own files are replaced, and only once the new corpus is whole."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from corpus_tools.build.extracted import FOLDER as SENTENCES
from corpus_tools.build.selection import SPLITS
from corpus_tools.errors import InputError

# Hidden, so that `datasets` does not take them for data.
MANIFEST = ".subtext-files"
WORK = ".subtext-unfinished"
SHARD_FOLDERS = (*SPLITS, SENTENCES)
OURS = ("report.json", "report.html", "README.md", *(f"{name}/*.jsonl" for name in SHARD_FOLDERS))


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / WORK
        self.staging = self.work / "staging"

    def check(self) -> None:
        """Refuses a folder where someone else's file would be replaced or read as a shard."""
        known = self._manifest()
        for file in self._present():
            if not file.is_file() or _entry(file, self.path) not in known:
                raise InputError(
                    f"will not overwrite {file}, which corpus-tools did not write or which was "
                    "changed since: move it, or choose another --out"
                )
        for name in SHARD_FOLDERS:
            if (self.path / name).is_file():
                raise InputError(f"will not overwrite {self.path / name}: choose another --out")

    def publish(self) -> None:
        """Moves the staged files in. A kill leaves only files that the manifest knows."""
        self.check()
        staged = sorted(file for file in self.staging.rglob("*") if file.is_file())
        entries = {_entry(file, self.staging) for file in staged}
        self._write_manifest(self._manifest() | entries)
        for file in self._present():
            file.unlink()
        # The report comes last, as the sign of a whole corpus.
        for file in sorted(staged, key=lambda file: file.name == "report.json"):
            target = self.path / file.relative_to(self.staging)
            target.parent.mkdir(exist_ok=True)
            file.replace(target)
        self._write_manifest(entries)
        for name in SHARD_FOLDERS:
            with suppress(OSError):
                (self.path / name).rmdir()

    def _present(self) -> list[Path]:
        return [file for pattern in OURS for file in sorted(self.path.glob(pattern))]

    def _manifest(self) -> set[str]:
        path = self.path / MANIFEST
        return set(path.read_text("utf-8", "replace").splitlines()) if path.exists() else set()

    def _write_manifest(self, entries: set[str]) -> None:
        partial = self.work / MANIFEST
        partial.write_text("".join(f"{entry}\n" for entry in sorted(entries)), "utf-8")
        partial.replace(self.path / MANIFEST)


def _entry(file: Path, root: Path) -> str:
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    return f"{digest}  {file.relative_to(root).as_posix()}"


class NothingUsable(InputError):
    """The work ran to its end and found nothing, so there is nothing to resume."""


@contextmanager
def claimed(path: Path) -> Iterator[Folder]:
    """Work in progress stays in the folder until the block ends well, so that it can resume."""
    if path.exists() and not path.is_dir():
        raise InputError(f"--out {path} is a file, not a folder")
    folder, existed, finished = Folder(path), path.exists(), False
    folder.check()
    folder.work.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder.work / "lock", blocking=False):
            shutil.rmtree(folder.staging, ignore_errors=True)
            folder.staging.mkdir()
            yield folder
            folder.publish()
        finished = True
    except Timeout:
        raise InputError(f"another run is writing to {path}") from None
    except NothingUsable:
        finished = True
        raise
    finally:
        if finished:
            shutil.rmtree(folder.work)
            if not existed and not any(path.iterdir()):
                path.rmdir()

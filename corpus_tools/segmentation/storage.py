"""Arrays and a JSON header in one versioned safetensors file, which runs no code when opened."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from corpus_tools.errors import InputError

Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class FileFormat:
    name: str
    version: int

    def write(self, path: Path, header: Header, arrays: Arrays) -> None:
        # One metadata key, because safetensors writes several in no fixed order.
        stamped = json.dumps({"format": self.name, "version": self.version, **header})
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.partial")
        partial.write_bytes(save(arrays, metadata={"subtext": stamped}))
        partial.replace(path)

    def read(self, path: Path) -> tuple[Header, Arrays]:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        foreign = InputError(f"{path} is not a {self.name} file written by corpus-tools")
        try:
            with safe_open(path, framework="numpy") as file:
                header = json.loads((file.metadata() or {}).get("subtext", "{}"))
                if header.get("format") != self.name:
                    raise foreign
                if header["version"] > self.version:
                    raise InputError(f"{path} was written by a newer release: upgrade subtext-bot")
                return header, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except SafetensorError as error:
            raise foreign from error

    def check_writable(self, path: Path) -> None:
        """Refuse, before any long work, to replace a file of another kind."""
        if path.exists():
            try:
                self.read(path)
            except InputError as error:
                raise InputError(f"will not overwrite {path}: not a {self.name} file") from error

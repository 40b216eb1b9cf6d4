"""Downloads files from Hugging Face into its usual cache, with a progress bar."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from subtext_models.bundle import checksum
from subtext_models.errors import ModelError


def download(repository: str, revision: str | None, files: Iterable[str]) -> Path:
    """The folder that holds the files. Cached files of a pinned commit need no network."""
    from huggingface_hub import hf_hub_download

    try:
        paths = {file: hf_hub_download(repository, file, revision=revision) for file in files}
    except Exception as error:  # The hub client raises its own, its HTTP library's and OS errors.
        cause = error.__cause__ or error
        reason = str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__
        raise ModelError(
            f"could not download {repository} from Hugging Face: {reason}. "
            "Check the connection and try again"
        ) from error
    file, path = paths.popitem()
    return Path(path).parents[file.count("/")]


def verify(folder: Path, checksums: Mapping[str, str]) -> None:
    for file, expected in checksums.items():
        if checksum(folder / file) != expected:
            raise ModelError(
                f"{(folder / file).resolve()} is not the file that this model needs "
                "(wrong checksum); delete it and try again"
            )

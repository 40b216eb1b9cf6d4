"""Times `corpus-tools extract` and `build` beside `opus_cat -p`, and at ten times the input.

Every command runs as users run it, in a process of its own. TextTiling beside NLTK's is in
texttiling_speed.py.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

PROGRAMS = Path(sys.executable).parent
ENGLISH_FILES_2018 = 446_612


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the peak of all its processes together


def run(program: str, *arguments: object) -> Run:
    began, peak = time.perf_counter(), 0
    command = [str(part) for part in (PROGRAMS / program, *arguments)]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = psutil.Popen(command, **quiet)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.2)
    if process.returncode:
        sys.exit(f"failed: {' '.join(command)}")
    return Run(time.perf_counter() - began, peak / 2**20)


def beside_opus_cat(archive: Path, work: Path, workers: int) -> None:
    (work / "OpenSubtitles_v1_xml_en.zip").symlink_to(archive.resolve())
    peer = run("opus_cat", "-d", "OpenSubtitles", "-r", "v1", "-l", "en", "-p", "-dl", work)
    print("| Command | Seconds | Peak MB | Times as fast |\n|---|---|---|---|")
    print(f"| `opus_cat -p` | {peer.seconds:.1f} | {peer.megabytes:.0f} | 1 |")
    for stage in ("extract", "build"):
        ours = run("corpus-tools", stage, archive, "--out", work / stage, "--workers", workers)
        ratio = peer.seconds / ours.seconds
        print(
            f"| `{stage}` | {ours.seconds:.1f} | {ours.megabytes:.0f} | {ratio:.1f} |", flush=True
        )


def at_scale(archive: Path, work: Path, workers: int, share: float) -> None:
    copies = [work / f"copy{number}.zip" for number in range(10)]
    thin_out(archive, copies[0], share)
    for copy in copies[1:]:
        copy.hardlink_to(copies[0])
    print("\n| Files | Seconds | Peak MB |\n|---|---|---|")
    for inputs in (copies[:1], copies):
        out = work / f"times{len(inputs)}"
        options = ["--out", out, "--keep-duplicates", "--workers", workers]
        ours = run("corpus-tools", "build", *inputs, *options)
        files = json.loads((out / "report.json").read_bytes())["files"]["kept"]
        print(f"| {files:,} | {ours.seconds:.1f} | {ours.megabytes:.0f} |", flush=True)
    hours = ours.seconds / files * ENGLISH_FILES_2018 / 3600
    print(f"\nAt that rate, {ENGLISH_FILES_2018:,} files take {hours:.1f} hours.")


def thin_out(archive: Path, to: Path, share: float) -> None:
    if share == 1:
        shutil.copyfile(archive, to)
        return
    with zipfile.ZipFile(archive) as whole, zipfile.ZipFile(to, "w", zipfile.ZIP_DEFLATED) as part:
        for name in whole.namelist()[:: round(1 / share)]:
            part.writestr(name, whole.read(name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="a tokenised OPUS OpenSubtitles zip")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument(
        "--share", type=float, default=1, help="of the zip, for the tenfold run; 0 skips that run"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        beside_opus_cat(arguments.archive, Path(work), arguments.workers)
        if arguments.share:
            at_scale(arguments.archive, Path(work), arguments.workers, arguments.share)


if __name__ == "__main__":
    main()

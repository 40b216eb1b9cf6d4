"""The commands `extract`, `embed`, `segment` and `build`, which is the three in one pass."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from corpus_tools.build import extracted
from corpus_tools.build.assembly import assemble
from corpus_tools.build.batches import Job, process_batch
from corpus_tools.build.folder import Folder, NothingUsable, claimed
from corpus_tools.build.pages import write_pages
from corpus_tools.build.progress import progress
from corpus_tools.build.report import CORPUS, SENTENCES, Report, Tally, read_report, write_report
from corpus_tools.build.segmenting import turn_model
from corpus_tools.build.settings import Mining, Reading, Segmenter
from corpus_tools.build.sources import Drop, find_sources
from corpus_tools.build.uploads import group_uploads
from corpus_tools.build.workers import Workers
from corpus_tools.errors import InputError
from corpus_tools.mining.turn_model import SHIPPED
from corpus_tools.segmentation.embeddings import EMBEDDINGS_FILE, Embeddings, train_embeddings

BATCH = 16  # films
EPOCHS = 5


def extract(inputs: Sequence[Path], out: Path, reading: Reading, workers: Workers) -> Report:
    jobs, drops = _jobs(inputs, out, reading)
    with claimed(out) as folder:
        return _extract(jobs, drops, folder, folder.staging, reading, workers)


def embed(sentences: Path, out: Path, variant: int = 6) -> Embeddings:
    EMBEDDINGS_FILE.check_writable(out)
    films = extracted.stored_films(sentences)
    with progress("Embedding", (EPOCHS + 1) * len(films)) as advance:
        texts = extracted.Texts(films, partial(advance, 1))
        embeddings = train_embeddings(texts, variant, epochs=EPOCHS)
    embeddings.save(out)
    return embeddings


def segment(sentences: Path, out: Path, mining: Mining, workers: Workers) -> Report:
    read_report(sentences, SENTENCES)
    if sentences.resolve() == out.resolve():
        raise InputError("--out must not be the folder that holds the sentences")
    _check_models(mining)
    with claimed(out) as folder:
        return _segment(sentences, folder, mining, workers)


def build(
    inputs: Sequence[Path], out: Path, reading: Reading, mining: Mining, workers: Workers
) -> Report:
    _check_models(mining)
    jobs, drops = _jobs(inputs, out, reading)
    with claimed(out) as folder:
        if _lacks_embeddings(mining):
            sentences = folder.work / "extracted"
            shutil.rmtree(sentences, ignore_errors=True)
            sentences.mkdir()
            _extract(jobs, drops, folder, sentences, reading, workers)
            return _segment(sentences, folder, mining, workers)
        tally = Tally(drops)
        blocks = _process(jobs, folder, reading, mining, workers)
        assemble(blocks, tally, folder.staging, reading.keep_duplicates)
        return _finish_corpus(tally, folder, _described(reading) | _described(mining))


def _jobs(inputs: Sequence[Path], out: Path, reading: Reading) -> tuple[Sequence[Job], list[Drop]]:
    sources, drops = find_sources(inputs, skip=out)
    if not sources:
        raise _nothing_usable(drops)
    return group_uploads(sources, reading.keep_duplicates), drops


def _extract(
    jobs: Sequence[Job],
    drops: list[Drop],
    folder: Folder,
    to: Path,
    reading: Reading,
    workers: Workers,
) -> Report:
    tally = Tally(drops)
    blocks = _process(jobs, folder, reading, None, workers)
    assemble(blocks, tally, to, reading.keep_duplicates, extracted.FOLDER)
    if not tally.kept:
        raise _nothing_usable(tally.drops)
    report = tally.report(SENTENCES, _described(reading))
    write_report(report, to)
    return report


def _segment(sentences: Path, folder: Folder, mining: Mining, workers: Workers) -> Report:
    earlier, films = read_report(sentences, SENTENCES), extracted.stored_films(sentences)
    settings = earlier["settings"] | _described(mining)
    if _lacks_embeddings(mining):
        path = folder.work.absolute() / f"{_digest(films)}.safetensors"
        if not path.exists():
            embed(sentences, path)
        mining = replace(mining, embeddings=path)
    tally = Tally(Drop(**drop) for drop in earlier["dropped"])
    blocks = _process(films, folder, Reading(), mining, workers)
    assemble(blocks, tally, folder.staging, keep_duplicates=True)
    return _finish_corpus(tally, folder, settings)


def _finish_corpus(tally: Tally, folder: Folder, settings: dict[str, Any]) -> Report:
    if not tally.kept:
        raise _nothing_usable(tally.drops)
    report = tally.report(CORPUS, settings)
    if not report["dialogues"]:
        raise NothingUsable(
            f"no dialogue found in {report['sentences']:,} sentences: "
            "try a lower --min-confidence, or --segmenter gap"
        )
    write_report(report, folder.staging)
    write_pages(report, folder.staging)
    return report


def _process(
    jobs: Sequence[Job], folder: Folder, reading: Reading, mining: Mining | None, workers: Workers
) -> list[Path]:
    """One block for each batch. It is named after all that it depends on, so a rerun finds it."""
    recipe = _digest(version("subtext-bot"), reading, mining, *_model_stamps(mining))
    starts = range(0, len(jobs), BATCH)
    batches = {
        folder.work / _digest(recipe, jobs[at : at + BATCH]): jobs[at : at + BATCH] for at in starts
    }
    tasks = {
        block: partial(process_batch, batch, reading, mining)
        for block, batch in batches.items()
        if not block.exists()
    }
    done = len(jobs) - sum(len(batches[block]) for block in tasks)
    with progress("Mining" if mining else "Extracting", len(jobs), done) as advance:
        for block, content in workers.run(tasks):
            block.with_suffix(".partial").write_bytes(content)
            block.with_suffix(".partial").replace(block)
            advance(len(batches[block]))
    return list(batches)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _model_stamps(mining: Mining | None) -> list[int]:
    paths = [mining.turn_model or SHIPPED, mining.embeddings] if mining else []
    return [path.stat().st_ctime_ns for path in paths if path]


def _lacks_embeddings(mining: Mining) -> bool:
    return mining.segmenter == Segmenter.TEXTTILING and mining.embeddings is None


def _check_models(mining: Mining) -> None:
    """A wrong file should stop the command before any work is done."""
    if mining.turn_model:
        turn_model(mining)
    if mining.embeddings:
        Embeddings.load(mining.embeddings)


def _described(settings: Reading | Mining) -> dict[str, Any]:
    return {k: v.name if isinstance(v, Path) else v for k, v in asdict(settings).items()}


def _nothing_usable(drops: list[Drop]) -> NothingUsable:
    if not drops:
        return NothingUsable("the input holds no files")
    telling = sorted(drops, key=lambda drop: not drop.detail)[:3]
    causes = "; ".join(
        f"{d.source}: {d.reason}" + f" ({d.detail})" * bool(d.detail) for d in telling
    )
    more = f"; and {len(drops) - len(telling):,} more" * (len(drops) > len(telling))
    return NothingUsable(f"no usable subtitles in the input. {causes}{more}")

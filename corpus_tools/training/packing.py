"""Packs passages into rows of one length, so that the transformer computes little padding."""

from bisect import bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from corpus_tools.training.family import Batch
from subtext_models.networks.transformer import Rows
from subtext_models.transformer.prompt import Job, Passage, Prompter

# Attention costs the square of this. It holds two turns of the longest kind, and a prefix.
ROW_TOKENS = 144


@dataclass(frozen=True)
class Lesson:
    passage: Passage
    replies: Sequence[int]  # the turns to learn


@dataclass(frozen=True)
class Row:
    job: Job
    lessons: list[Lesson]


def room(prompter: Prompter, job: Job) -> int:
    return ROW_TOKENS - len(prompter.prefix(job))


def pack(prompter: Prompter, job: Job, lessons: Sequence[Lesson]) -> list[Row]:
    """Best fit, longest first: each passage goes into the fullest row that has room for it."""
    rows: list[Row] = []
    free: list[tuple[int, int]] = []  # (room left, row), in order
    for lesson in sorted(lessons, key=lambda lesson: -len(lesson.passage)):
        place = bisect_right(free, (len(lesson.passage), -1))
        if place == len(free):
            free.append((room(prompter, job), len(rows)))
            rows.append(Row(job, []))
        left, index = free.pop(place)
        rows[index].lessons.append(lesson)
        insort(free, (left - len(lesson.passage), index))
    return rows


def collate(prompter: Prompter, rows: Sequence[Row], device: torch.device) -> Batch:
    shape = (len(rows), ROW_TOKENS)
    ids, positions = np.zeros((2, *shape), np.int64)
    visible, listening = np.zeros((2, *shape, ROW_TOKENS), bool)
    salience, affect = np.zeros((2, *shape, 3), np.float32)
    is_target = np.zeros(shape, bool)
    for index, row in enumerate(rows):
        prefix = prompter.prefix(row.job)
        at = len(prefix)
        ids[index, :at], positions[index, :at], visible[index, :, :at] = prefix, range(at), True
        for lesson in row.lessons:
            passage, span = lesson.passage, slice(at, at + len(lesson.passage))
            ids[index, span] = passage.ids
            positions[index, span] = len(prefix) + np.arange(len(passage))
            visible[index, span, span], listening[index, span, span] = True, passage.listening()
            salience[index, span], affect[index, span] = passage.salience, passage.affect
            is_target[index, span] = np.isin(passage.turn, lesson.replies)
            at = span.stop
    arrays = ids, positions, np.tril(visible), listening, salience, affect, is_target
    tokens = sum(len(lesson.passage) for row in rows for lesson in row.lessons)
    return Batch(Rows(*(torch.from_numpy(array).to(device) for array in arrays)), tokens)

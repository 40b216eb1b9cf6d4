import json
from itertools import pairwise, product
from math import prod

import numpy as np
import pytest

from corpus_tools.mining import decoding
from corpus_tools.mining.exchanges import figures, tally
from corpus_tools.mining.scripts import ScriptLine
from corpus_tools.mining.turn_model import SHIPPED, TurnModel
from corpus_tools.subtitles.records import Cue, Sentence
from corpus_tools.subtitles.sentences import clean_sentences
from tests.conftest import succeed
from tests.corpus.films import film, records, save, save_films, screens, srt, turns


def test_a_dash_parts_turns_and_dots_join_them(build, tmp_path):
    cues = screens("- Hi.\n- Hello. What do you think?", "I think...", "...we should go.")
    out = build(save(tmp_path / "a.srt", srt(cues)))
    assert turns(out) == [["Hi.", "Hello. What do you think?", "I think we should go."]]


def test_a_long_silence_ends_a_dialogue(build, tmp_path):
    cues = [(1, 3, "- Good night.\n- Sleep well."), (90, 92, "- Is this the bank?\n- Next door.")]
    assert len(turns(build(save(tmp_path / "a.srt", srt(cues))))) == 2


def test_confidence_trades_yield_for_precision(build, tmp_path):
    films = save_films(tmp_path / "in", 2)
    pairs = [
        [
            turn["confidence"]
            for r in records(build(films, "--min-confidence", least))
            for turn in r["turns"][1:]
        ]
        for least in (0.2, 0.85)
    ]
    assert len(pairs[0]) > len(pairs[1])
    assert min(pairs[1]) >= 0.85 > min(pairs[0])


def test_names_make_no_difference():
    def links(one, other):
        cues = screens(f"Where's {one}?", f"{one} left, {other}.", f"Thanks. Call {other}.")
        return TurnModel(SHIPPED).links(clean_sentences([Cue(*cue) for cue in cues]).sentences)

    assert np.array_equal(links("Ross", "Rachel"), links("Kofi", "Ingrid"))


@pytest.mark.parametrize("seed", range(20))
def test_the_search_finds_the_best_grouping(seed, monkeypatch):
    monkeypatch.setattr(decoding, "WORD_LOST", 0)
    count, price = 7, 0.35
    links = np.random.default_rng(seed).dirichlet([0.6, 0.6, 0.1], count) * 0.96 + 0.01
    links[0] = [0, 0, 1]

    def worth(dialogues):
        def pure(turn):
            return prod(links[at, 0] for at in turn[1:])

        pairs = [pair for dialogue in dialogues for pair in pairwise(dialogue)]
        return sum(pure(a) * links[b[0], 1] * pure(b) - price for a, b in pairs)

    def grouped(choices):
        dialogues = [[[0]]]
        for at, choice in enumerate(choices, 1):
            lists = [dialogues[-1][-1], dialogues[-1], dialogues]
            lists[choice].append([at, [at], [[at]]][choice])
        return dialogues

    sentences = [Sentence(str(at), at, at, at, at, False) for at in range(count)]
    found = decoding.decode(sentences, links, price)
    numbers = [[list(map(int, turn.text.split())) for turn in dialogue] for dialogue in found]
    best = max(worth(grouped(choices)) for choices in product(range(3), repeat=count - 1))
    assert worth(numbers) == pytest.approx(best)


SCRIPT = [
    ScriptLine("1", "Ann", True, "Where did you put it? I need it now."),
    ScriptLine("1", "Bob", True, "It is in the shed."),
    ScriptLine("1", "Ann", True, "Then go and fetch it."),
    ScriptLine("2", "Cy", True, "Lovely weather for the race."),
]


@pytest.mark.parametrize(
    ("dialogues", "expected"),
    [
        ([[line.text for line in SCRIPT[:3]]], (1, 1, 3, 1)),
        ([[line.text for line in SCRIPT]], (2 / 3, 1, 4, 1)),
        (
            [["Where did you put it?", "I need it now.", "It is in the shed."]],
            (0.5, 0.5, 3, 9 / 14),
        ),
        ([["I need it now. It is in the shed.", "Then go and fetch it."]], (0, 0, 2, 0)),
        ([["Nothing like this is there.", "It is in the shed."]], (0, 0, 1, 0)),
    ],
)
def test_exchange_figures(dialogues, expected):
    assert tuple(figures(tally(dialogues, SCRIPT)).values()) == pytest.approx(expected)


def scripted(folder, seeds):
    """In these scripts only a dash changes the speaker, which real films would not teach."""
    for seed in seeds:
        cues, rows = film(seed, scenes=25), []
        for sentence in clean_sentences([Cue(*cue) for cue in cues]).sentences:
            scene = int(sentence.start // 30)
            if not rows or rows[-1][0] != scene or sentence.dash:
                rows.append([scene, f"speaker {len(rows) % 2}", 1, ""])
            rows[-1][3] += f" {sentence.text}"
        table = [["scene", "speaker", "spoken", "text"], *rows]
        save(
            folder / f"scripts/film-{seed}.tsv",
            "".join("\t".join(map(str, row)) + "\n" for row in table),
        )
        save(folder / f"subtitles/film-{seed}.srt", srt(cues))
    return folder


def score(*arguments):
    return json.loads(succeed("evaluate", "exchanges", *arguments, "--json").stdout)["film"]


def test_a_corpus_scores_as_the_miner_that_built_it(build, refusal, tmp_path):
    gold = scripted(tmp_path / "gold", [0, 1])
    built, mined = score(gold, build(gold / "subtitles")), score(gold)
    assert 0 < mined.pop("turn_accuracy") < 1
    assert built == mined
    other = build(save_films(tmp_path / "other", 1))
    assert "no title" in refusal("evaluate", "exchanges", gold, other)
    save(gold / "scripts/film-0.tsv", "who\twhat\n")
    assert "columns" in refusal("evaluate", "exchanges", gold)


def test_left_out_films_give_no_labels(tmp_path):
    from corpus_tools.mining.training.recipe import gather

    train, unseen = scripted(tmp_path / "train", range(2)), scripted(tmp_path / "unseen", [9])
    renamed = save(tmp_path / "more/other-name.srt", srt(film(9, scenes=25)))
    assert gather(train, [renamed], None, []).counts()["dashes"] > 0
    assert gather(train, [renamed], None, [unseen]).counts()["dashes"] == 0


def test_cornell_labels_the_subtitles_of_its_films(tmp_path):
    from corpus_tools.mining.training.recipe import gather

    cues = film(5, scenes=25)
    texts = [s.text for s in clean_sentences([Cue(*cue) for cue in cues]).sentences]
    lines = [[f"L{n}", f"u{n % 2}", "m0", f"NAME{n % 2}", text] for n, text in enumerate(texts)]
    tables = {
        "lines": lines,
        "conversations": [["u0", "u1", "m0", str([line[0] for line in lines])]],
        "titles_metadata": [["m0", "another title", "1999", "7.0"]],
    }
    for name, rows in tables.items():
        save(tmp_path / f"cornell/movie_{name}.txt", "\n".join(map(" +++$+++ ".join, rows)))
    save(save_films(tmp_path / "films", 2) / "same.srt", srt(cues))
    train = scripted(tmp_path / "train", [9])
    (aligned,) = gather(train, [tmp_path / "films"], tmp_path / "cornell", []).aligned
    assert aligned.allowed[1:].tolist() == [[False, True, False]] * (len(texts) - 1)


def test_a_retrained_model_learns_its_scripts(refusal, tmp_path):
    train, unseen = scripted(tmp_path / "train", range(4)), scripted(tmp_path / "unseen", [9])
    model = tmp_path / "turns.onnx"
    succeed("train-turns", train, "--out", model, "--steps", 40)
    retrained, shipped = score(unseen, "--turn-model", model), score(unseen)
    assert retrained["turn_accuracy"] > 0.9 > shipped["turn_accuracy"]
    notes = save(tmp_path / "notes.txt", "Mine.")
    assert "will not overwrite" in refusal("train-turns", train, "--out", notes)
    assert "not a turn model" in refusal("evaluate", "exchanges", unseen, "--turn-model", notes)

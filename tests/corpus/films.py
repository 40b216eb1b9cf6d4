"""Model-written films, saved in every format that the readers know."""

import json
import random
import re
from xml.sax.saxutils import escape

THINGS = ["boat", "key", "letter", "ladder", "piano", "kettle", "lantern", "wallet", "ticket"]
PLACES = ["attic", "harbour", "kitchen", "cellar", "station", "market", "chapel", "orchard"]
PEOPLE = ["sister", "uncle", "doctor", "neighbour", "captain", "teacher", "landlord", "tailor"]
SCENES = [
    ["- Where did your {person} put the {thing}?\n- In the {place}, by the {other}.",
     "Are you sure it's {number} steps to the {place}?", "Yes, I'm sure."],
    ["Why is the {person}'s {thing} in the {place}?", "I don't know.",
     "- Didn't you ask about the {other}?\n- No. The {person} wasn't there."],
    ["I think your {person}...", "...took the {thing} to the {place}.",
     "- Really? With the {other}?\n- Yes, {number} days ago."],
]  # fmt: skip


def film(seed, scenes=12, scene_seconds=30):
    """(start, end, text) cues. Each seed gives another film."""
    rng, cues = random.Random(seed), []
    for scene in range(scenes):
        for at, line in enumerate(rng.choice(SCENES)):
            thing, other = rng.sample(THINGS, 2)
            text = line.format(
                thing=f"{_word(rng)} {thing}",
                other=f"{_word(rng)} {other}",
                place=f"{_word(rng)} {rng.choice(PLACES)}",
                person=f"{_word(rng)} {rng.choice(PEOPLE)}",
                number=rng.randint(2, 99),
            )
            start = 1 + scene * scene_seconds + 3 * at
            cues.append((start, start + 2.75, text))
    return cues


def _word(rng):
    return rng.choice("bdfgkmnprstvz") + rng.choice("aeiou") + rng.choice("bdgmnprt") + "ish"


def screens(*texts):
    return [(1 + 2.25 * at, 3 + 2.25 * at, text) for at, text in enumerate(texts)]


def stamp(seconds, mark=","):
    whole, rest = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{rest:03}"


def srt(cues):
    blocks = (f"{n}\n{stamp(a)} --> {stamp(b)}\n{text}\n" for n, (a, b, text) in enumerate(cues, 1))
    return "\n".join(blocks)


def vtt(cues):
    blocks = (
        f"cue-{n}\n{stamp(a, '.')[3:]} --> {stamp(b, '.')[3:]} line:0\n<c.x>{text}</c>\n"
        for n, (a, b, text) in enumerate(cues)
    )
    return "WEBVTT - a film\n\n" + "\nNOTE nobody says this\n\n".join(blocks)


def ass(cues):
    head = (
        "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
        "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
        "Comment: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,Nobody says this.\n"
    )
    lines = (
        f"Dialogue: 0,{stamp(a, '.')[1:-1]},{stamp(b, '.')[1:-1]},Default,,0,0,0,,{{\\i1}}"
        + text.replace("\n", "\\N")
        for a, b, text in cues
    )
    return head + "\n".join(lines) + "\n"


def opus(cues, token=r"\.\.\.|\w+'?|\S", meta=""):
    """By default tokenised as in OPUS v1 (`don'`, `t`); `token=None` gives the raw layout."""
    body = []
    for n, (start, end, text) in enumerate(cues, 1):
        lines = [escape(line) for line in text.split("\n")]
        if token:
            words = [re.findall(token, line) for line in text.split("\n")]
            lines = ["\n".join(f'<w id="1">{escape(w)}</w>' for w in line) for line in words]
        spoken = '\n</s>\n<s id="2">\n'.join(lines)
        body.append(
            f'<s id="1">\n<time id="T{n}S" value="{stamp(start)}" />\n{spoken}\n'
            f'<time id="T{n}E" value="{stamp(end)}" />\n</s>\n'
        )
    return f'<?xml version="1.0" encoding="utf-8"?>\n<document>\n{"".join(body)}{meta}</document>\n'


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def save_films(folder, count, **options):
    for seed in range(count):
        save(folder / f"film{seed:03}.srt", srt(film(seed, **options)))
    return folder


def records(folder):
    shards = sorted(folder.glob("*/*.jsonl"))
    return [json.loads(line) for shard in shards for line in shard.read_bytes().splitlines()]


def turns(folder):
    return [[turn["text"] for turn in record["turns"]] for record in records(folder)]


def report(folder):
    return json.loads((folder / "report.json").read_bytes())


def dropped(folder):
    return {drop["source"].rpartition("/")[2]: drop["reason"] for drop in report(folder)["dropped"]}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}

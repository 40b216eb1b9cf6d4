"""Table 5: every decoding method on `classic`, and both shipped models' answers to the probes."""

from functools import partial

from benchmarks.reply_quality import read_fu
from benchmarks.results.experiment import Experiment, figure, markdown_table
from corpus_tools.evaluation.cases import Case
from corpus_tools.evaluation.replies import answer
from corpus_tools.evaluation.wording import measure_replies
from subtext_models import catalog
from subtext_plugins.respond.responder import Responder
from subtext_plugins.respond.settings import Decoding

PUBLISHED_WAY = {"plain": True, "mmi_weight": 0.5, "length_reward": 0.0}
METHODS = {
    "Greedy": (Decoding(decoding="greedy", **PUBLISHED_WAY), ""),
    "Beam": (
        Decoding(decoding="beam", **PUBLISHED_WAY),
        "Li: 1.28 / .006 / .014; Fu: .048 / .072, 43%",
    ),
    "MMI-antiLM": (Decoding(decoding="antilm", **PUBLISHED_WAY), "Li: 1.74 / .018 / .066"),
    "MMI-bidi": (Decoding(decoding="bidi", **PUBLISHED_WAY), "Li: 1.44 / .010 / .030"),
    "Fu's selection": (Decoding(preset="fu2019"), "Fu: .032 / .078, 66%"),
    "Subtext's default": (Decoding(seed=0), ""),
}
PROBES = [
    "my name is david. what is my name?",
    "are you a leader or a follower?",
    "are you a follower or a leader?",
    "who are you?",
    "how old are you?",
    "what is the purpose of life?",
    "what do you think about cleopatra?",
    "i forgot my password",
    "my browser keeps crashing",
]


def run(experiment: Experiment) -> str:
    responders = {name: Responder(catalog.load(name)) for name in ("classic", "default")}
    cases, classic = (
        read_fu(experiment.data / "chat" / "fu2019-predictions.csv"),
        responders["classic"],
    )
    rows = []
    for number, (name, (decoding, published)) in enumerate(METHODS.items()):
        replies = experiment.step(f"table-5-{number}", partial(answer, classic, cases, decoding))
        m = measure_replies(replies, [c.reference for c in cases], classic.model.vocabulary.lexicon)
        figures = [figure(m["bleu"], 2), figure(m["distinct_1"]), figure(m["distinct_2"])]
        rows.append([name, *figures, f"{m['stock_share']:.1%}", f"{m['length']:.1f}", published])
    header = ["Decoding", "BLEU", "distinct-1", "distinct-2", "Stock", "Words", "Published"]
    probes = [Case((probe,)) for probe in PROBES]
    answers = [answer(responder, probes, Decoding(seed=0)) for responder in responders.values()]
    probed = markdown_table(["Probe", "`classic`", "`default`"], zip(PROBES, *answers, strict=True))
    return f"{markdown_table(header, rows)}\n\n{probed}"

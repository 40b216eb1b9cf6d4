"""Times our TextTiling beside NLTK's, on the same Cornell films and one thread each."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from nltk.tokenize import TextTilingTokenizer
from threadpoolctl import threadpool_limits

from corpus_tools.lexicon.stop_words import STOP_WORDS
from corpus_tools.segmentation.embeddings import Embeddings
from corpus_tools.segmentation.evaluation import read_documents
from corpus_tools.segmentation.texttiling import TextTiling


def seconds(segment: Callable[[Sequence[str]], object], films: list[Sequence[str]]) -> float:
    began = time.process_time()
    for turns in films:
        segment(turns)
    return time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cornell", type=Path, metavar="CORNELL_DIR")
    parser.add_argument("embeddings", type=Path, metavar="EMBEDDINGS_FILE")
    parser.add_argument("--films", type=int, default=5)
    arguments = parser.parse_args()
    films = [film.texts for film in read_documents(arguments.cornell)[: arguments.films]]
    tiling = TextTiling(Embeddings.load(arguments.embeddings))
    peer = TextTilingTokenizer(stopwords=STOP_WORDS)
    with threadpool_limits(1):
        ours = seconds(tiling.boundaries, films)
        theirs = seconds(lambda turns: peer.tokenize("\n\n".join(turns)), films)
    print(f"{sum(map(len, films)):,} turns, in processor time")
    print(f"ours {ours:.3f} s, NLTK {theirs:.2f} s: {theirs / ours:.0f} times as fast")


if __name__ == "__main__":
    main()

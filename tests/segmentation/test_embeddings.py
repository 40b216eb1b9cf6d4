import numpy as np
import pytest

from corpus_tools.errors import InputError
from corpus_tools.segmentation.embeddings import (
    EMBEDDINGS_FILE,
    VARIANTS,
    Embeddings,
    TrainingSentences,
    train_embeddings,
)
from corpus_tools.segmentation.storage import FileFormat

DOCUMENTS = [["Don’t go.", "Why?", "Rain!"], ["Bye."]]


@pytest.mark.parametrize(
    ("variant", "sentences"),
    [
        (1, ["Do n't go .", "Why ?", "Rain !", "Bye ."]),
        (2, ["Do n't go . Why ?", "Why ? Rain !", "Bye ."]),
        (3, ["Do n't go Why", "Why Rain", "Bye"]),
        (4, ["do n't go .", "why ?", "rain !", "bye ."]),
        (5, ["do n't go . why ?", "why ? rain !", "bye ."]),
        (6, ["do n't go why", "why rain", "bye"]),
    ],
)
def test_what_each_variant_trains_on(variant, sentences):
    assert list(map(" ".join, TrainingSentences(DOCUMENTS, VARIANTS[variant]))) == sentences


def test_training_twice_writes_the_same_file_and_it_loads(tmp_path):
    for name in "ab":
        trained = train_embeddings(DOCUMENTS * 50, variant=3, dimensions=8)
        trained.save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    loaded = Embeddings.load(tmp_path / "a")
    np.testing.assert_array_equal(loaded.vectors, trained.vectors)
    assert loaded.rows("Why, why?") == [trained.words.index("Why") + 1, 0]


def test_too_little_text_and_generators_are_refused():
    with pytest.raises(InputError, match="too little text"):
        train_embeddings(DOCUMENTS)
    with pytest.raises(TypeError):
        train_embeddings(iter(DOCUMENTS))


def test_newer_and_foreign_files_are_refused(tmp_path):
    path = tmp_path / "vectors"
    FileFormat(EMBEDDINGS_FILE.name, EMBEDDINGS_FILE.version + 1).write(path, {}, {"a": np.ones(1)})
    with pytest.raises(InputError, match="newer release"):
        Embeddings.load(path)
    path.write_text("my notes")
    with pytest.raises(InputError, match="not a word embeddings file"):
        Embeddings.load(path)

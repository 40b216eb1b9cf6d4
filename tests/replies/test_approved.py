"""Approved replies. The first run downloads the sentence encoder from Hugging Face."""

import numpy as np
import pytest
import torch

from subtext_bot import SubtextError
from subtext_models.meaning import assembly
from subtext_models.meaning.encoder import SentenceEncoder, prepare
from subtext_plugins.respond.approved import read_replies
from tests.replies.test_respond import bot

APPROVED = """\
Hello! How can I help?

Our library is open from nine to six, every day but Sunday.
You can renew a book online at https://library.example/renew.
Late books cost ten cents a day.
"""
TEXTS = ["Hi!", "It rained, so we stayed in. " * 9, "No.", "Where is my parcel?", "Caf\u00e9 hours"]


@pytest.fixture(scope="module")
def encoder():
    return SentenceEncoder(prepare())


async def test_approved_replies_are_picked_or_withheld(tmp_path):
    (tmp_path / "replies.txt").write_text(APPROVED.replace("\n", "\r\n"), encoding="utf-16")
    _, hours, renew, _ = read_replies(tmp_path / "replies.txt")
    async with bot("default", approved=tmp_path / "replies.txt") as chat:
        assert await chat.say("what time is the library open?") == hours
        assert await chat.say("how do I renew my book") == renew
        assert await chat.say("who won the football last night") is None


async def test_an_empty_list_of_approved_replies_stops_start_up(tmp_path):
    (tmp_path / "replies.txt").write_text("\n")
    with pytest.raises(SubtextError, match="one a line"):
        async with bot(approved=tmp_path / "replies.txt"):
            pass


def test_vectors_match_the_published_network(encoder):
    from transformers import AutoModel, AutoTokenizer

    source = {"pretrained_model_name_or_path": assembly.REPOSITORY, "revision": assembly.REVISION}
    network, tokenizer = (
        AutoModel.from_pretrained(**source),
        AutoTokenizer.from_pretrained(**source),
    )
    for text, vector in zip(TEXTS, encoder.encode(TEXTS), strict=True):
        exact = network(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0)
        assert torch.cosine_similarity(exact, torch.from_numpy(vector), 0) > 0.98


def test_cached_vectors_survive_edits_and_damage(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("SUBTEXT_CACHE", str(tmp_path))
    expected, path = encoder.encode(TEXTS), tmp_path / "replies.txt"
    encoder.encode_list(path, TEXTS[:3])
    np.testing.assert_allclose(encoder.encode_list(path, TEXTS[:0:-1]), expected[:0:-1], atol=1e-2)
    [stored] = tmp_path.iterdir()
    stored.write_bytes(stored.read_bytes()[:100])
    np.testing.assert_allclose(encoder.encode_list(path, TEXTS), expected, atol=1e-2)
    monkeypatch.setattr(encoder, "encode", pytest.fail)
    np.testing.assert_allclose(encoder.encode_list(path, TEXTS), expected, atol=1e-2)


def test_a_cache_that_cannot_be_written_does_not_stop_a_start(encoder, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SUBTEXT_CACHE", str(tmp_path / "file"))
    assert encoder.encode_list(tmp_path / "replies.txt", TEXTS).shape == (len(TEXTS), 768)

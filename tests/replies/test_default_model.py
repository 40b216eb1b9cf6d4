"""The shipped default model. The first run downloads its base from Hugging Face."""

import pytest

from subtext_bot import SubtextError
from subtext_models import catalog
from subtext_models.bundle import SHIPPED
from subtext_plugins.respond.approved import read_replies
from tests.replies.test_respond import bot, valence

APPROVED = """\
Hello! How can I help?

Our library is open from nine to six, every day but Sunday.
You can renew a book online at https://library.example/renew.
Late books cost ten cents a day.
"""


async def test_news_is_met_with_the_right_feeling():
    async with bot("default", seed=0) as chat:
        for text, sign in [("my dog died", -1), ("I got the job!", 1), ("I am not happy", -1)]:
            assert sign * valence(await chat.say(text, chat=text)) > 0


def test_a_long_conversation_reads_no_more_than_a_short_one():
    model, exchange = catalog.load("default"), ["How was the trip?", "Long, and very wet."]
    early, late = (model.start([*exchange * count, "hi"]).log_probs for count in (5, 100))
    assert early == pytest.approx(late, abs=1e-3)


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


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_model_is_whole_and_under_twenty_megabytes(name):
    assert sum(path.stat().st_size for path in catalog.locate(name).folder.iterdir()) < 20e6

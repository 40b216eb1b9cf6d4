"""Stands in for the model in `pipeline.py`."""

from subtext_bot import Context, Message, Plugin, Reply


class Instant(Plugin):
    """A reply of the model's shape, through the worker thread, in no time."""

    async def reply(self, message: Message, context: Context) -> Reply:
        await context.offload(lambda _: None)
        rivals = [f"That is wonderful news, tell me all about it{'!' * n}" for n in range(32)]
        candidates = [{"text": text, "forward": -9.5, "backward": -20.5} for text in rivals]
        heard = {message.text, *(turn.text for turn in context.history if turn.speaker == "user")}
        return Reply(rivals[0], rivals[1:], {"candidates": candidates, "heard": sorted(heard)})

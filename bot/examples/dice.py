import random

from subtext_bot import Context, Message, Plugin, PluginSettings, Reply


class DiceSettings(PluginSettings):
    sides: int = 6


class Dice(Plugin):
    settings: DiceSettings

    async def reply(self, message: Message, context: Context) -> Reply | None:
        roll = random.randint(1, self.settings.sides)
        return Reply(f"You rolled {roll}.") if message.text.lower() == "roll" else None

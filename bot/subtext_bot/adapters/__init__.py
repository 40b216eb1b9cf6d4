"""Adapters only translate between a platform and the pipeline. Each imports its own library."""

from subtext_bot.plugin import Command

CHAT_COMMAND = Command("chat", "Say something to the bot", argument="message")
"""In the menus of Discord and Telegram, for where a mention is awkward or does not arrive."""

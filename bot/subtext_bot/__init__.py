"""Subtext's chatbot framework. This module exports all that a plugin needs."""

from subtext_bot.message import Message, Reply, Turn
from subtext_bot.plugin import (
    ChatOption,
    Command,
    Context,
    Finding,
    Plugin,
    PluginSettings,
    Startup,
    SubtextError,
    command,
)

__all__ = [
    "ChatOption",
    "Command",
    "Context",
    "Finding",
    "Message",
    "Plugin",
    "PluginSettings",
    "Reply",
    "Startup",
    "SubtextError",
    "Turn",
    "command",
]

"""From sentences to turns and dialogues."""

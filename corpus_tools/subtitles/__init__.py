"""From the bytes of a subtitle file to clean sentences."""

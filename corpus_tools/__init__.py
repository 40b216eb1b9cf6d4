"""From subtitles to dialogues to a trained model, and the measures of each."""

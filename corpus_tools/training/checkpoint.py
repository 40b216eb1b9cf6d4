"""Where a run keeps its state, inside its output folder."""

STATE = "training"
CHECKPOINT = "checkpoint.pt"
SETTINGS = "settings.json"

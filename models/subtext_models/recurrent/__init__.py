"""The recurrent models, trained from scratch: their sources and their runtime."""

"""Gives each inflected form the rating of its lemma."""

from corpus_tools.lexicon.stop_words import may_inherit
from subtext_models.lexicon import Entry


def with_inflections(entries: list[Entry]) -> list[Entry]:
    """The entries and their forms. A rating outranks a form of a rated word, then a synonym."""
    table: dict[str, Entry] = {}
    for rated in (True, False):
        # Of two lemmas with one form, the longer is the nearer: "hoped" is from "hope", not "hop".
        lemmas = [entry for entry in entries if (entry.origin == "rated") == rated]
        lemmas.sort(key=lambda entry: (-len(entry.word), entry.word))
        lemmas = [entry for entry in lemmas if table.setdefault(entry.word, entry) is entry]
        for entry in lemmas:
            for form in _forms(entry):
                table.setdefault(form, Entry(form, entry.vad, "inflected"))
    return list(table.values())


def _forms(entry: Entry) -> set[str]:
    from lemminflect import getAllInflections, getAllInflectionsOOV

    if entry.origin == "inflected" or not entry.word.isalpha():
        return set()
    known = getAllInflections(entry.word)
    if not known and entry.origin == "rated" and len(entry.word) > 3:
        # Words too new for the dictionary, such as "selfie", are mostly nouns.
        known = getAllInflectionsOOV(entry.word, "NOUN")
    spellings = known.values()
    return {form.lower() for forms in spellings for form in forms if may_inherit(form.lower())}

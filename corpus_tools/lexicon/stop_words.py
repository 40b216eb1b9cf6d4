"""Function words. They carry affect only when rated themselves, never by inheritance.

To WordNet "I" is iodine and "in" an inch; to an inflector "his" is the plural of "hi".
"""

_WORDS = """
    a an the this that these those each every either neither some any all both such other another
    i me my mine myself you your yours yourself yourselves he him his himself she her hers herself
    it its itself we us our ours ourselves they them their theirs themselves
    who whom whose which what when where why how whoever whatever whenever wherever however
    someone somebody something somewhere anyone anybody anything anywhere everyone everything
    am is are was were be been being do does did done doing have has had having
    get gets got gotten getting let lets going
    can could may might must shall should will would
    about above across after against along among around as at before behind below beneath beside
    besides between beyond by down during except for from in into of off on onto out over per since
    through till to toward towards under until up upon via with within without
    and but or nor so yet if because although though unless whether while than then
    no not never none here there now again also just only even ever very too still already else
    more most much many few less least own same rather almost
    one two three four five six seven eight nine ten
    oh ah uh um er eh hm mm ha ya em ok mr mrs ms dr
    im ive id youre hes shes thats whats dont cant didnt isnt don didn isn ain ll re ve
    doesn wasn weren aren wouldn couldn shouldn hasn hadn
"""
STOP_WORDS = frozenset(_WORDS.split())


def may_inherit(word: str) -> bool:
    """Whether a word may take the affect of a synonym or of its lemma."""
    return word.isalpha() and len(word) > 2 and word not in STOP_WORDS

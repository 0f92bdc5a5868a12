"""The other names under which our columns, and a control treatment, are recognised."""

_ARM_WORDS = {
    "t": ("t", "e", "treated", "treatment", "treat", "trt", "experimental", "exp", "intervention"),
    "c": ("c", "control", "ctrl", "comparator", "placebo"),
}
_COUNT_WORDS = {
    "events": ("events", "event", "cases", "deaths", "responders", "r", "x"),
    "n": ("n", "total", "sample size", "patients", "participants"),
    "nonevents": ("nonevents", "noncases"),
}
_R_NAMES = {
    "events_t": ("ai", "tpos"),
    "n_t": ("n1i",),
    "nonevents_t": ("bi", "tneg"),
    "events_c": ("ci", "cpos"),
    "n_c": ("n2i",),
    "nonevents_c": ("di", "cneg"),
}
WIDE_NAMES = {
    f"{count}_{arm}": (
        *_R_NAMES[f"{count}_{arm}"],
        *(f"{a} {b}" for a in count_words for b in arm_words),
        *(f"{b} {a}" for a in count_words for b in arm_words if len(a + b) > 2),
    )
    for arm, arm_words in _ARM_WORDS.items()
    for count, count_words in _COUNT_WORDS.items()
}
"""The columns of a wide table, each with its other names."""
FRACTION_NAMES = {
    f"events_{arm}": [f"{word}{unit}" for word in words for unit in ("", " n/N") if len(word) > 1]
    for arm, words in _ARM_WORDS.items()
}
"""Of a wide table with one column an arm, typed as 12/50."""
LONG_NAMES = {
    "treatment": ("trt", "treat", "arm", "group", "intervention"),
    "events": (*_COUNT_WORDS["events"], "xi", "out1"),
    "n": (*_COUNT_WORDS["n"], "ni"),
    "nonevents": ("noncases", "mi", "out2"),
}
EFFECT_NAMES = {
    "yi": ("y", "te", "estimate", "effect size"),
    "vi": ("v", "var", "variance"),
    "sei": ("se", "sete", "standard error", "std error", "std err"),
}
CONTROL_NAMES = {
    *("control", "controls", "controlgroup", "controlarm", "ctrl", "comparator", "placebo", "sham"),
    *("usualcare", "standardcare", "standardofcare", "treatmentasusual", "notreatment"),
    *("nointervention", "nocontact", "untreated", "unexposed", "waitlist", "waitinglist"),
}

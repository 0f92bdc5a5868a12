"""The other names under which our columns, and a control treatment, are recognised."""

_ARM_WORDS = {
    "t": ("t", "e", "treated", "treatment", "treat", "trt", "experimental", "exp", "intervention"),
    "c": ("c", "control", "ctrl", "comparator", "placebo"),
}
ROLE_WORDS = {
    "events": ("events", "event", "cases", "deaths", "responders", "r", "x"),
    "n": ("n", "total", "sample size", "patients", "participants"),
    "nonevents": ("nonevents", "noncases"),
    "time": (
        *("time", "person time", "time at risk", "py", "pyears", "pyrs"),
        *(f"{who} {unit}" for who in ("person", "patient") for unit in ("years", "months", "days")),
    ),
    "mean": ("mean", "m", "mean (SD)"),
    "sd": ("sd", "std dev", "stdev", "standard deviation"),
    "se": ("se", "sem", "std err", "standard error"),
}
"""What each of an arm's numbers may be called."""
KIND_ROLES = {
    "binary": ("events", "n", "nonevents"),
    "rate": ("events", "time"),
    "mean": ("mean", "sd", "se", "n"),
}
"""The numbers that can describe an arm of each kind. The first is the outcome itself."""
_R_NAMES: dict[str, dict[str, tuple[str, ...]]] = {
    "binary": {
        "events_t": ("ai", "tpos", "Ee"),
        "n_t": ("n1i",),
        "nonevents_t": ("bi", "tneg"),
        "events_c": ("ci", "cpos", "Ec"),
        "n_c": ("n2i",),
        "nonevents_c": ("di", "cneg"),
    },
    "rate": {"events_t": ("x1i",), "time_t": ("t1i",), "events_c": ("x2i",), "time_c": ("t2i",)},
    "mean": {"mean_t": ("m1i",), "sd_t": ("sd1i", "Se"), "n_t": ("n1i",)}
    | {"mean_c": ("m2i",), "sd_c": ("sd2i", "Sc"), "n_c": ("n2i",)},
}
WIDE_NAMES_OF = {
    kind: {
        f"{role}_{arm}": (
            *_R_NAMES[kind].get(f"{role}_{arm}", ()),
            *(f"{a} {b}" for a in ROLE_WORDS[role] for b in arm_words),
            *(f"{b} {a}" for a in ROLE_WORDS[role] for b in arm_words if len(a + b) > 2),
        )
        for arm, arm_words in _ARM_WORDS.items()
        for role in roles
    }
    for kind, roles in KIND_ROLES.items()
}
"""The columns of a wide table of each kind, each with its other names."""
WIDE_NAMES = WIDE_NAMES_OF["binary"]
FRACTION_NAMES = {
    f"events_{arm}": [f"{word}{unit}" for word in words for unit in ("", " n/N") if len(word) > 1]
    for arm, words in _ARM_WORDS.items()
}
"""Of a wide table with one column an arm, typed as 12/50."""
_LONG_NAMES = {
    "treatment": ("trt", "treat", "arm", "group", "intervention"),
    "events": (*ROLE_WORDS["events"], "xi", "out1", "n/N", "events/total", "events/n", "r/n"),
    "n": (*ROLE_WORDS["n"], "ni"),
    "nonevents": ("noncases", "mi", "out2"),
    "time": (*ROLE_WORDS["time"], "ti", "exposure"),
    "mean": (*ROLE_WORDS["mean"], "mi", "y"),
    "sd": (*ROLE_WORDS["sd"], "sdi"),
    "se": ROLE_WORDS["se"],
}
LONG_NAMES_OF = {
    kind: {role: _LONG_NAMES[role] for role in ("treatment", *roles)}
    for kind, roles in KIND_ROLES.items()
}
LONG_NAMES = LONG_NAMES_OF["binary"]
ARM_ROLES = {
    name for shape in (WIDE_NAMES_OF, LONG_NAMES_OF) for names in shape.values() for name in names
}
"""All our names for the columns of a table of arms."""
EFFECT_NAMES = {
    "yi": ("y", "te", "estimate", "effect size"),
    "vi": ("v", "var", "variance"),
    "sei": ("se", "sete", "standard error", "std error", "std err"),
}
MEASURE_WORDS = {
    "OR": ("or", "odds ratio", "aor"),
    "RR": ("rr", "risk ratio", "relative risk"),
    "HR": ("hr", "hazard ratio", "ahr"),
    "IRR": ("irr", "rate ratio", "incidence rate ratio"),
    "ROM": ("rom", "ratio of means", "response ratio"),
    "PETO": ("peto", "peto or", "peto odds ratio"),
    "RD": ("rd", "risk difference"),
    "IRD": ("ird", "rate difference", "incidence rate difference"),
    "MD": ("md", "wmd", "mean difference", "weighted mean difference"),
    "SMD": (
        *("smd", "hedges g", "cohens d", "std mean difference"),
        *("standardized mean difference", "standardised mean difference"),
    ),
}
"""What people call each measure."""
CONTROL_NAMES = {
    *("control", "controls", "controlgroup", "controlarm", "ctrl", "comparator", "placebo", "sham"),
    *("usualcare", "standardcare", "standardofcare", "treatmentasusual", "notreatment"),
    *("nointervention", "nocontact", "untreated", "unexposed", "waitlist", "waitinglist"),
}

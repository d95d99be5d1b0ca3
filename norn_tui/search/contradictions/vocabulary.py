"""What the rule knows about English and about software."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A sentence says the same without these.
FILLERS = _words("a an the our we you do does please now currently always still must should")
NEGATIONS = _words("not never no avoid nicht nie nunca não не")
# A negation after one of these belongs to a condition or an exception, not to the claim.
CONDITIONS = _words("if when whenever unless where while that which who but")
# "Step 1" and "step 2" are two things, not two values.
LABELS = _words(
    """step phase stage part section chapter option alternative level tier priority example case test task
    item rule note fact memory entry record issue ticket bug pr adr rfc incident migration sprint week day
    line error code shard worker pod service module customer user tenant"""
)
# What supports one thing can support another as well.
MANY_VALUES = _words(
    """can may could might support supports supported accept accepts include includes contain contains
    compatible tested fixed added released see e.g example also"""
)
# Any number of things can be ruled out, but only from one limit on.
LIMITS = _words("than over under above below exceed")
# A sentence that starts with one of these is about something that it does not name.
POINTS_BACK = _words("it its they their this that these those he she otherwise because so since")
COPULAS = _words("is are")
# "Port 80 is open" says nothing about port 81, but "Node 18 is required" does about Node 20.
ONE_ONLY = _words("required default minimum maximum limit")
# An order can hold both ways ("Lint before merging", "Lint after merging"); a statement of fact cannot.
OPPOSED_IN_FACTS = _words("before after with without")

_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: str(value) for value, word in enumerate(_SMALL_NUMBERS.split())}
_MEASURES: dict[str, dict[str, float]] = {
    "time": {
        "ms millisecond milliseconds": 0.001,
        "s sec secs second seconds": 1,
        "min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
        "week weeks": 604_800,
        "month months": 2_592_000,
        "year years": 31_104_000,
    },
    "size": {"kb kib": 2**10, "mb mib": 2**20, "gb gib": 2**30, "tb tib": 2**40},
}
# Each unit's measure and size, so that "48 h" and "two days" are one value.
UNITS = {
    name: (measure, size)
    for measure, units in _MEASURES.items()
    for names, size in units.items()
    for name in names.split()
}

MONTH = "january february march april june july august september october november december"
# The words of a line exclude each other.
_OPPOSITES = f"""
true false
enabled disabled
on off
enable disable
required optional
allowed forbidden
with without
before after
ascending descending
uppercase lowercase camelcase snake_case pascalcase kebab-case
tabs spaces
hourly daily weekly monthly quarterly yearly
monday tuesday wednesday thursday friday saturday sunday
mondays tuesdays wednesdays thursdays fridays saturdays sundays
{MONTH}
"""
# A project has one tool of a line for one job. It often has several languages, databases or clouds.
_RIVAL_TOOLS = """
npm pnpm yarn bun
pip poetry uv pipenv pdm
gradle maven
jest vitest mocha
pytest unittest
playwright cypress
webpack vite
"""
OPPOSITES = {word: line for line in _OPPOSITES.splitlines() for word in line.split()}
RIVAL_TOOLS = {word: line for line in _RIVAL_TOOLS.splitlines() for word in line.split()}

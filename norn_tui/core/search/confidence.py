"""How sure a match must be to be put before an agent that has not asked. Recall's bar is lower.

A confidence is how far a hit is above that bar, in the units of a hit's `total`.
"""

import math
from statistics import fmean

from norn_tui.core.search.calibration import Calibration
from norn_tui.core.search.results import Hit, Ranking

# The bar for a hit's total. A hit must stand out from the runners-up, which show how well this prompt
# matches this store by chance, whatever its size. Less of a long prompt is ever matched.
_BAR_BY_CHANCE, _BAR_BY_TERMS = 0.7, -0.35
_FEWEST_TERMS, _MOST_TERMS = 3, 8
_CONTENDERS = 3
LOOKED_AT = 10
# What a small store lacks in runners-up counts as this. Those above the most are no longer chance.
_USUAL_CHANCE, _MOST_CHANCE = 0.5, 1
_BAR_WITHOUT_MEANING = 0.65

FOR_SENTENCE = -0.05  # Each sentence of a prompt is one more chance to match by luck.
FOR_ERROR = -0.2  # Commands fail all the time, and mostly for reasons that nobody has noted.
FOR_ASKED_TIME = 0.25
_CLOSE_TO_BEST = 0.2
SURE = 0.12  # Below this, a hit goes as its title.


def confidences(ranking: Ranking, calibration: Calibration) -> dict[int, float]:
    """Return each hit's confidence, by row. One that the model has not measured is judged by its words."""
    totals = [hit.total for hit in ranking.hits if has_meaning(hit)]
    runners_up = [*totals, *[_USUAL_CHANCE] * LOOKED_AT][_CONTENDERS:LOOKED_AT]
    bar = calibration.reminder + _BAR_BY_CHANCE * min(fmean(runners_up), _MOST_CHANCE)
    bar += _BAR_BY_TERMS * math.log(min(max(ranking.terms, _FEWEST_TERMS), _MOST_TERMS))
    return {
        hit.row: hit.total - bar if has_meaning(hit) else hit.shared - _BAR_WITHOUT_MEANING
        for hit in ranking.hits
    }


def has_meaning(hit: Hit) -> bool:
    return "meaning" in hit.parts


def worth_giving(by_row: dict[int, float], limit: int) -> list[int]:
    """Return the rows that pass the bar and are close to the best, the best first."""
    lowest = max(max(by_row.values(), default=0) - _CLOSE_TO_BEST, 0)
    return sorted((row for row in by_row if by_row[row] >= lowest), key=lambda row: -by_row[row])[:limit]

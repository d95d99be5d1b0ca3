"""Which memories contradict or repeat each other, judged by their wording and without a model.

A text is cut into clauses, each clause is read as a claim, and two claims conflict when they agree in
everything but a value, a negation or an order.
"""

from norn_tui.search.contradictions.judge import contradiction, is_restatement

__all__ = ["contradiction", "is_restatement"]

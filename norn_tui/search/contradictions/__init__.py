"""Which memories contradict or repeat each other, judged by their wording and without a model.

Two memories contradict each other when they have the same sentence but for one value or one negation.
A correction in other words is for the agent that writes it to judge.
"""

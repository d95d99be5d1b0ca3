"""The symbol graph: who uses what, and what a change broke."""

"""Exports, history and the other ways in which memories meet git."""

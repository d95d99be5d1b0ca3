"""Memories as agents read them: quoted, and within a budget."""

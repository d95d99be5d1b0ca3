"""Searching the transcripts that coding clients keep."""

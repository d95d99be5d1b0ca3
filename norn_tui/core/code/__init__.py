"""Symbols, and links from memories to code."""

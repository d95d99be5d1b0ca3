"""Encrypting the user's journals and caches with SQLCipher."""

"""What every feature builds on. Nothing here knows a feature."""

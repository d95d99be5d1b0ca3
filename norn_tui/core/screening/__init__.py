"""What may be stored, and who may see it."""

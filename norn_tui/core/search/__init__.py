"""Finding memories: by keywords and by meaning, ranking them, and finding those that contradict."""

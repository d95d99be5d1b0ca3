"""Where memories are kept: the project, its file, the journal and the view over both."""

"""What a repository knows and its code does not show, gathered for an agent to turn into memories."""

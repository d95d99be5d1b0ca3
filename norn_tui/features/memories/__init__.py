"""Writing, finding and flagging memories."""

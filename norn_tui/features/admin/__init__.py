"""Setting up, checking and erasing."""

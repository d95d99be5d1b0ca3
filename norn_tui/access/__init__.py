"""What each coding client may see and do, and its requests for more."""

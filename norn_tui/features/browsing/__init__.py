"""What a person needs to look around: the search box, activity and counts."""

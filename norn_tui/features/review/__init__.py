"""What waits for a person, their answers, and taking changes back."""

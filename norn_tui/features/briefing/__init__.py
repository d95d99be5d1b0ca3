"""What an agent is told unasked: briefings, reminders and handoffs."""

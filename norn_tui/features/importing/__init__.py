"""Documents, other tools' stores and backups."""

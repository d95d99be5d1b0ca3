"""The coding clients that Norn knows, and editing their settings."""

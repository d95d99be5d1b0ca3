"""Data as styled text. Nothing that a user wrote is ever parsed as markup."""

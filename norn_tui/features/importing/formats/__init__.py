"""Other tools' files, Markdown documents and backups. Nothing here touches a store."""

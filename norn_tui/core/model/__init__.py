"""The record, the file's format, and how versions descend and merge. Nothing here reads or writes a file."""

"""What Norn can do, as operations: plain functions that take a `Session`."""

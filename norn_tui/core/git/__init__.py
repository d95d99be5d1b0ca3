"""Everything that asks git or sets it up."""

"""Work that an agent does on the memory: seeding and tidying."""

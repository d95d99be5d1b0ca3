"""The engine: one helper process that holds the model and measures similarities for all of a user's agents.

A request goes from `client` over a `connection` to the `server`, then to the `engine`, and on to the
`indexer` of the chosen model. That has a `view_worker` for each checkout, which answers from its
`view_index` and, through its `view_table`, keeps the `vector_store` up to date.
`protocol` lists the requests.
"""

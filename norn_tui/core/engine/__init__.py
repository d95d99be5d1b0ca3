"""The engine: one helper process that holds the model and compares vectors for all of a user's agents.

A `client` sends one of `protocol`'s requests. The `engine` hands it to the checkout's `view_index`, which
answers from memory with `similarity`, and keeps its vectors in the checkout's LanceDB `table`.
"""

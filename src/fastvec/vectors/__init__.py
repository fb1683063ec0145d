"""Word vectors: looking up, searching, evaluating and storing them."""

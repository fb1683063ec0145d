"""Co-occurrence, n-grams, and the cells of sparse matrices."""

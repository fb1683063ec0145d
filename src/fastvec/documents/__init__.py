"""Keywords, and search among documents."""

"""Vector primitives, arithmetic on rows, and what the CPU supports."""

"""Other tools' files, to and from plain arrays."""

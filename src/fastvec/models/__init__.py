"""The methods that learn from a corpus."""

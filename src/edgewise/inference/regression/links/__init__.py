"""The regression whose rows are the pairs of one network."""

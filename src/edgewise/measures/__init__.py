"""The values of indices: one plain function for each index of a network or a node; modules."""

"""How known attributes of the nodes go with their links."""

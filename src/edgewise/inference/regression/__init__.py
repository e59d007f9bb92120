"""Regression of links, of nodes and of networks, by one formula language."""

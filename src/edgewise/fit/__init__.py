"""Fits: clusters, blocks, graphons, dependence and degree tails."""

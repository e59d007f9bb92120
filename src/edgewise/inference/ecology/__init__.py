"""The tables of a network paper: completeness, rarefaction, modules, nodes and turnover."""

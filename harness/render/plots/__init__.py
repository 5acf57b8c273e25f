"""Figures for one column of a paper, which also read in grey."""

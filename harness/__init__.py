"""Reproducible, multi-seed benchmarks for aspect-based sentiment analysis."""

"""The runs that are shipped, which `--results reference` reads. docs/results.md describes them."""

"""The papers' models: a folder each, with a `model.py` and a `card.toml`."""

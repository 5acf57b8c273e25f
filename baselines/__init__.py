"""What the papers compare against: a folder each, with a `model.py` and a `card.toml`."""

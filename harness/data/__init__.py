"""From pinned files to parsed items."""

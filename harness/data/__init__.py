"""From pinned files to parsed examples."""

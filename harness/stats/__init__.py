"""Statistics on arrays of scores, in percentage points. docs/statistics.md explains the methods."""

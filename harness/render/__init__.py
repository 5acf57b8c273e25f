"""From the values of `analysis` to terminal text, Markdown, LaTeX, CSV, JSON and figures."""

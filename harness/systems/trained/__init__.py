"""Networks that are trained by gradient. Knows no model by name."""

"""From stored predictions to tables. Needs no data, cache or torch."""

"""From stored predictions to scores, tests and verdicts, as plain frozen values. Needs no data, cache or torch."""

"""One seed: fit, choose checkpoints, predict. Knows no model by name."""

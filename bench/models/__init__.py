"""The models: one file for each family, shared layers, and the one training loop."""

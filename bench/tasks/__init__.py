"""From a dataset and a protocol to a task: splits, negatives and what is hidden."""

"""From a saved model to predicted links: candidates, newer graphs and output files."""

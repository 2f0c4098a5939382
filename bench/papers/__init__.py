"""Papers as data, and their tables, figures and claims. Reads records; never trains."""

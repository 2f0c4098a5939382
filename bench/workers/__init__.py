"""Runs many jobs side by side: in this process, in local processes or on a Dask cluster."""

"""Tag, train and discover on a Dask cluster."""

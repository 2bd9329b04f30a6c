"""Where tasks run: in this process, in local processes on joblib's loky, or on a Dask cluster."""

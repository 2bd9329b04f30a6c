"""Selection that promises a limit on its errors: knockoffs and stability selection."""

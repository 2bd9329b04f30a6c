"""The numerical methods behind the selectors, most of them drivers of compiled kernels."""

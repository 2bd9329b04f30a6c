"""The results folder. No other code knows its layout."""

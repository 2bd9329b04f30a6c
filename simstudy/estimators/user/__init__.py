"""A user's own estimator, as one of the family."""

"""Standard errors, confidence intervals and p-values for least-squares fits."""

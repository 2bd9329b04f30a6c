"""From stored rows to summaries, paired differences and verdicts."""

"""From YAML to a validated, frozen study and its scenarios."""

"""The work still to do, as tasks; one task; and the workers that run them."""

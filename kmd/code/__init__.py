"""Pages and the code that they govern: `applies_to` and drift."""

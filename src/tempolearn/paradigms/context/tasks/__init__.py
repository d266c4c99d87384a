"""The tasks of the context study."""

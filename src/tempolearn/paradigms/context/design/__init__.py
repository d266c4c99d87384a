"""The design of the context study."""

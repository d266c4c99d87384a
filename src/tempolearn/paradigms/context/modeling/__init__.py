"""Networks in the context study."""

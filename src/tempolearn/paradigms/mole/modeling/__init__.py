"""Networks in the whack-a-mole study."""

"""The design of the whack-a-mole study."""

"""The tasks of the whack-a-mole study."""

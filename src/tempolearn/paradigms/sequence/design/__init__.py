"""The settings of a sequence study."""

"""The analysis of a sequence study."""

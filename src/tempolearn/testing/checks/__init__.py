"""The checks that `check_paradigm` runs."""

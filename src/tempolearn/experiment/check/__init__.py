"""Checks of a station's hardware before data collection."""

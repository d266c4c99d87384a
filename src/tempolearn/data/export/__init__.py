"""Exporting a study as a BIDS dataset that can be made public."""

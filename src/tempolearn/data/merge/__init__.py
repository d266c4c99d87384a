"""Merging the copies of a study that several stations filled."""

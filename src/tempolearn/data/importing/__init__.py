"""Converting files from other software to a study."""

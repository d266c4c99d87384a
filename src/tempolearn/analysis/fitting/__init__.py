"""`fit`: from a study directory to compared learners and their report."""

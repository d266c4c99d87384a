"""Any stream of discrete stimuli with response times, imported from other software."""

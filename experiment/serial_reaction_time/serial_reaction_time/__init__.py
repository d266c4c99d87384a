"""The serial reaction time task, as a tempolearn paradigm."""

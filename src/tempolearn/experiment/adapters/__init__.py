"""The only code that accesses PsychoPy, the sound card, the dialog toolkit or the tracker."""

"""The gaze results of a study: tests, figures and quality pages."""

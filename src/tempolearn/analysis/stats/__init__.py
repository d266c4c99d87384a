"""Statistical methods. They do not depend on any paradigm."""

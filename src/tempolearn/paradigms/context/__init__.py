"""Context-dependent statistical learning."""

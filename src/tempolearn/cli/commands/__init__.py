"""One module per command. Each imports its implementation only when it runs."""

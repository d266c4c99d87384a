"""Parts of tasks that any paradigm can use: choices, questions, messages and trial records."""

"""Test support for sessions: a virtual display and scripted participants."""

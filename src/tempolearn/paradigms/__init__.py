"""The built-in paradigms. Each is one package, and none imports another."""

"""One file per command: arguments in, summary out."""

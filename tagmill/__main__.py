"""`python -m tagmill`, which is the `tagmill` command."""

from tagmill.jobs.cli import main

main()

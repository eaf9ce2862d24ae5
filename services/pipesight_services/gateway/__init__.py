"""The inspection server: its API, its store and its jobs."""

"""Live frames from edge nodes."""

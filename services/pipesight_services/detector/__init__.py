"""What and where: boxes on single pictures."""

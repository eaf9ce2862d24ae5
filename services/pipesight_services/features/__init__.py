"""What each step of a video looks like, how it changes, and how the camera moves."""

"""Where the camera was along the pipe: from the counter in the picture, or from the caller."""

"""The pipeline from a video to its findings, and the files that present them."""

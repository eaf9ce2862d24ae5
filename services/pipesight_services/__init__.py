"""Video analysis: decoding, the three model stages, findings and reports."""

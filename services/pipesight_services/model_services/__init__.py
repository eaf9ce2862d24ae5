"""What the features, localizer and detector services share, on both sides of the wire."""

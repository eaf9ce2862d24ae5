"""What people decide about an analysis, kept apart from what the models said."""

"""What every Pipesight server shares."""

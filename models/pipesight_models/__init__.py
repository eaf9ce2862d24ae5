"""Training, simulation, evaluation and export of the networks."""

"""PipeSPO: its feature networks, its two training stages and its refiner."""

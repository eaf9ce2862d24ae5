"""When: PipeSPO's scores over time, and the intervals drawn from them."""

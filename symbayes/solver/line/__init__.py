"""One real observation: the sign of a weighted sum of densities, and the probability of an interval."""

"""Vector observations: multivariate Gaussians, their mixtures, and independent binary features."""

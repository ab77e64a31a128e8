"""The network of "A Generalist Neural Algorithmic Learner" (Ibarz et al., 2022), in plain JAX."""

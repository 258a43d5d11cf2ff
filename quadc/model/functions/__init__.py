"""The model as a function for PyTorch, JAX or CasADi, and the state that it takes."""

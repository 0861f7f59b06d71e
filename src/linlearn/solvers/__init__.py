"""The quick ways to an optimum: factorisations, Newton's method and L-BFGS."""

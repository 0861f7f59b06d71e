"""The quick ways to an optimum: factorisations, Newton's method, L-BFGS and the SVM's dual."""

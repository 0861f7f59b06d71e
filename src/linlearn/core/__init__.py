"""Arithmetic over the rows of X, in blocks and on every core. No model is known here."""

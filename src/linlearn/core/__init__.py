"""The arithmetic that the chapters share.

Throughout, `weights` is one matrix [b | W] with a row for each output. This is the bias trick:
b is the weight of a constant feature 1, so s = weights·[1, x].
"""

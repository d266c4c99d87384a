"""The fused training kernel: the cell, its gradient and the optimisers, compiled by numba."""

"""Pictures of a cloud, on the CPU.

`options` needs no numpy, and `view` and `framing` no numba; `rasterizer` loads the kernels.
"""

"""The colours of a block of splats as one camera sees them: `GaussianCloud.colors_along`."""

from convertkit.maths.harmonics import C0
from convertkit.rendering.cpu.table import SH_DC, SH_REST, Floats
from convertkit.rendering.cpu.vectors import Vector, dot, load_vector, scaled
from convertkit.runtime.kernels import subroutine
from convertkit.runtime.lanes import load, sqrt, store


@subroutine
def fill_basis(basis: Floats, terms: int, direction: Vector) -> None:
    """Fill the first rows of `basis`, (24, 16), with the harmonics above the constant one."""
    x, y, z = scaled(direction, 1 / sqrt(dot(direction, direction)))
    store(basis, 0, -0.4886025119029199 * y)
    store(basis, 16, 0.4886025119029199 * z)
    store(basis, 32, -0.4886025119029199 * x)
    xx, yy, zz, xy = x * x, y * y, z * z, x * y
    saddle, cubic_y, cubic_x = xx - yy, y * (3 * xx - yy), x * (xx - 3 * yy)
    if terms > 3:
        store(basis, 48, 1.0925484305920792 * xy)
        store(basis, 64, -1.0925484305920792 * y * z)
        store(basis, 80, 0.31539156525252005 * (3 * zz - 1))
        store(basis, 96, -1.0925484305920792 * x * z)
        store(basis, 112, 0.5462742152960396 * saddle)
    if terms > 8:
        ring = -0.4570457994644658 * (5 * zz - 1)
        store(basis, 128, -0.5900435899266435 * cubic_y)
        store(basis, 144, 2.890611442640554 * xy * z)
        store(basis, 160, ring * y)
        store(basis, 176, 0.3731763325901154 * z * (5 * zz - 3))
        store(basis, 192, ring * x)
        store(basis, 208, 1.445305721320277 * z * saddle)
        store(basis, 224, -0.5900435899266435 * cubic_x)
    if terms > 15:
        ring, lobe = 0.47308734787878004 * (7 * zz - 1), -0.6690465435572892 * z * (7 * zz - 3)
        store(basis, 240, 2.5033429417967046 * xy * saddle)
        store(basis, 256, -1.7701307697799304 * z * cubic_y)
        store(basis, 272, 2 * ring * xy)
        store(basis, 288, lobe * y)
        store(basis, 304, 0.10578554691520431 * ((35 * zz - 30) * zz + 3))
        store(basis, 320, lobe * x)
        store(basis, 336, ring * saddle)
        store(basis, 352, -1.7701307697799304 * z * cubic_x)
        store(basis, 368, 0.6258357354491761 * (saddle * saddle - 4 * xy * xy))


@subroutine
def shade(table: Floats, at: int, terms: int, basis: Floats) -> Vector:
    """Red, green and blue of the block that starts at `at`; they may be negative."""
    red, green, blue = load_vector(table, at + 16 * SH_DC)
    red, green, blue = 0.5 + C0 * red, 0.5 + C0 * green, 0.5 + C0 * blue
    for term in range(terms):
        value, row = load(basis, 16 * term), at + 16 * (SH_REST + term)
        red = red + value * load(table, row)
        green = green + value * load(table, row + 16 * terms)
        blue = blue + value * load(table, row + 32 * terms)
    return red, green, blue

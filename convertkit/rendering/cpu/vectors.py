"""Three-dimensional vectors, sixteen at a time, for kernels."""

from typing import TypeAlias

from convertkit.rendering.cpu.table import Floats
from convertkit.runtime.kernels import subroutine
from convertkit.runtime.lanes import Lanes, load, spread, store

Vector: TypeAlias = tuple[Lanes, Lanes, Lanes]
Matrix: TypeAlias = tuple[Vector, Vector, Vector]


@subroutine
def load_vector(table: Floats, at: int) -> Vector:
    return load(table, at), load(table, at + 16), load(table, at + 32)


@subroutine
def store_vector(table: Floats, at: int, vector: Vector) -> None:
    store(table, at, vector[0])
    store(table, at + 16, vector[1])
    store(table, at + 32, vector[2])


@subroutine
def spread_vector(numbers: Floats, at: int) -> Vector:
    return spread(numbers[at]), spread(numbers[at + 1]), spread(numbers[at + 2])


@subroutine
def dot(left: Vector, right: Vector) -> Lanes:
    return left[0] * right[0] + left[1] * right[1] + left[2] * right[2]


@subroutine
def cross(left: Vector, right: Vector) -> Vector:
    return (
        left[1] * right[2] - left[2] * right[1],
        left[2] * right[0] - left[0] * right[2],
        left[0] * right[1] - left[1] * right[0],
    )


@subroutine
def add(left: Vector, right: Vector) -> Vector:
    return left[0] + right[0], left[1] + right[1], left[2] + right[2]


@subroutine
def product(left: Vector, right: Vector) -> Vector:
    return left[0] * right[0], left[1] * right[1], left[2] * right[2]


@subroutine
def scaled(vector: Vector, factor: Lanes) -> Vector:
    return vector[0] * factor, vector[1] * factor, vector[2] * factor


@subroutine
def mix(left: Vector, left_share: Lanes, right: Vector, right_share: Lanes) -> Vector:
    return add(scaled(left, left_share), scaled(right, right_share))


@subroutine
def into(axes: Matrix, vector: Vector) -> Vector:
    """The vector's components along three axes."""
    return dot(axes[0], vector), dot(axes[1], vector), dot(axes[2], vector)


@subroutine
def out_of(axes: Matrix, parts: Vector) -> Vector:
    """The vector that has these components along three axes."""
    return add(mix(axes[0], parts[0], axes[1], parts[1]), scaled(axes[2], parts[2]))

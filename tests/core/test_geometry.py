import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from convertkit.geometry import harmonics, quaternions
from convertkit.geometry.order import morton_order
from convertkit.geometry.similarity import Similarity
from tests.support.clouds import vectors

CONVENTIONS = vectors("conventions")


def test_the_basis_is_orthonormal():
    heights, weights = np.polynomial.legendre.leggauss(8)
    z, turn = np.meshgrid(heights, np.arange(16) * np.pi / 8)
    ring = np.sqrt(1 - z * z)
    basis = harmonics.basis(np.stack([ring * np.cos(turn), ring * np.sin(turn), z], -1), 4)
    products = np.einsum("abk,abl,b->kl", basis, basis, weights * np.pi / 8)
    np.testing.assert_allclose(products, np.eye(24), atol=1e-12)


def test_basis_vector():
    case = CONVENTIONS["basis"]
    np.testing.assert_allclose(harmonics.basis(case["direction"], 4), case["values"], atol=1e-9)


@pytest.mark.parametrize("case", CONVENTIONS["sign_flips"], ids=lambda case: case["frames"])
def test_sign_flip_vectors(case):
    matrix = Similarity.between_frames(*case["frames"].split(":")).orthogonal
    np.testing.assert_array_equal(matrix, np.diag(case["axes"]))
    signs = [{"+": 1, "-": -1}[sign] for sign in case["sh_signs"].replace(" ", "")]
    np.testing.assert_array_equal(harmonics.rotation_matrix(matrix, 4), np.diag(signs))


@given(st.integers(0, 2**32))
def test_quaternions_and_matrices_agree(seed):
    a, b = quaternions.normalized(np.random.default_rng(seed).normal(size=(2, 5, 4)))
    product = quaternions.to_matrices(a) @ quaternions.to_matrices(b)
    expected = quaternions.multiply(a, b)
    found = quaternions.from_matrices(product)
    np.testing.assert_allclose(found, expected * np.sign(expected[:, :1]), atol=1e-12)


def test_rotations_are_about_fixed_axes_in_order():
    assert Similarity.from_degrees(0, 0, 90).apply([1, 0, 0]).tolist() == [0, 1, 0]
    assert Similarity.from_degrees(0, 90, 0).apply([0, 0, 1]).tolist() == [1, 0, 0]
    assert Similarity.from_degrees(90, 90, 0).apply([0, 1, 0]).tolist() == [1, 0, 0]


def test_composition_and_inverse():
    move = Similarity(Similarity.from_degrees(10, 20, 30).orthogonal, 2.5, np.array([1.0, 2, 3]))
    np.testing.assert_allclose(move.then(move).apply([1, 0, 2]), move.apply(move.apply([1, 0, 2])))
    np.testing.assert_allclose(move.inverse().apply(move.apply([4, 5, 6])), [4, 5, 6])


def test_morton_order_puts_x_in_the_lowest_bit_and_is_stable():
    corners = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)] * 2, "f4")
    assert morton_order(corners).tolist() == [0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15]


def test_an_outlier_does_not_spoil_the_order():
    points = np.random.default_rng(0).random((2000, 3), "f4")
    points[0] = 1e7
    steps = np.linalg.norm(np.diff(points[morton_order(points)], axis=0), axis=1)
    assert np.median(steps) < 0.12

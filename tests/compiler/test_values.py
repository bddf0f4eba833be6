"""Compiled equals eager: for every operation, for random programs, and at the edges."""

import numpy as np
import pytest

from nnlab import Tensor
from nnlab.autodiff import grad, hessian, jvp, no_grad, vmap, where
from nnlab.compiler import buffers, recompute
from nnlab.nn import functional as F
from tests.autodiff.test_operations import CASES
from tests.compiler.comparing import assert_same, tensors, with_gradients
from tests.sampling import sampled

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
GROUPS = 8
CHOOSERS = "mse_loss", "flash"  # inf or NaN would send the whole group back to eager
EDGES = [0.0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 1e-30, -1e-42, 30, -104, 89, 3e38]


def scattered(array):
    """The same values, in memory that is neither contiguous nor in order."""
    return np.repeat(array.T[..., None], 2, axis=-1)[..., 1].T


def spoilt(arrays, value):
    first = arrays[0].copy()
    first.flat[first.size // 2] = value
    return [first, *arrays[1:]]


@pytest.mark.parametrize("group", range(GROUPS))
def test_every_operation_and_its_gradient(jit, group):
    """One program holds many operations, since each build starts the C compiler."""
    cases = dict(list(CASES.items())[group::GROUPS])
    dtype = [np.float32, np.float64][group % 2]

    def f(inputs):
        return {k: with_gradients(cases[k].ours)(*xs) for k, xs in inputs.items()}

    compiled, clean = jit(f), {name: case.inputs(dtype) for name, case in cases.items()}
    compiled({name: [np.asarray(x * 0.9) for x in xs] for name, xs in clean.items()})
    for change in [
        lambda xs: xs,
        lambda xs: [scattered(x) if x.ndim else x for x in xs],
        *(lambda xs, v=v: spoilt(xs, v) for v in (np.nan, np.inf, -np.inf, 0.0)),
    ]:
        inputs = {
            k: xs if k.startswith(CHOOSERS) else change(xs) for k, xs in clean.items()
        }
        got, wanted = compiled(inputs), f(inputs)
        for name in cases:
            assert_same(got[name], wanted[name], name)
    assert (compiled.captures, compiled.fallbacks) == (1, 0)


UNARY = [
    *(np.negative, np.tanh, np.sin, abs, F.relu, Tensor.sigmoid, F.gelu, F.softmax),
    lambda x: x.tanh().exp(),
    lambda x: (x * x + 1).log(),
    lambda x: (x**2 + 1) ** 0.5,
    lambda x: x - x.mean(axis=-1, keepdims=True),
    lambda x: x - x.max(axis=-1, keepdims=True) if x.size else x,
    lambda x: x + x.min(axis=0, keepdims=True) if x.size else x,
    lambda x: x * x.sum(axis=0).tanh(),
    lambda x: x + x.mean(axis=(0, 2), keepdims=True),
    lambda x: x - x.mean(),
    lambda x: x[::-1, :, ::-1],
    lambda x: x.swapaxes(0, 1).reshape(x.shape),
    lambda x: x.T.reshape(x.shape),
    lambda x: np.concatenate([x[..., 1:], x[..., :1] * 2], axis=-1),
    lambda x: np.broadcast_to(x[:, :1], x.shape),
    lambda x: x.cumsum(axis=1) / 4,
    lambda x: x.astype(np.float64).sin().astype(x.dtype),
]
BINARY = [
    *(np.add, np.subtract, np.multiply, np.maximum),
    lambda a, b: a / (b * b + 1),
    lambda a, b: where((a > 0.25) & ~(b < -0.25), a, b * 2),
    lambda a, b: (a @ b.mT).tanh() @ a / 4,
    lambda a, b: a @ b.sum(axis=0).T @ b.mean(axis=0) / 16,
    lambda a, b: np.stack([a, b], axis=1).mean(axis=1),
    lambda a, b: a * b.sum(axis=-1, keepdims=True).sin(),
]


def random_program(seed):
    """A function of a [B, T, d] array and a [d] vector, which reuses its values."""

    def program(x, v):
        rng, values = np.random.default_rng(seed), [x, x * v]
        for _ in range(14):
            a, b = (values[-rng.integers(1, min(5, len(values) + 1))] for _ in "ab")
            ops, args = (UNARY, [a]) if rng.random() < 0.6 else (BINARY, [a, b])
            values.append(ops[rng.integers(len(ops))](*args))
        return values[-1] + values[-3]

    return with_gradients(program)


SHAPES = [
    (3, 5, 19),
    (1, 4, 8),
    (2, 1, 33),
    (4, 3, 1),
    (0, 3, 4),
    (2, 3, 0),
    (3, 2, 4000),
]


@pytest.mark.parametrize("seed", sampled(range(14), one_in=3))
def test_random_programs(jit, seed, monkeypatch):
    if seed % 2:  # the tricks that only large arrays bring out
        monkeypatch.setattr(buffers, "LARGE", 0)
        monkeypatch.setattr(recompute, "LARGE", 0)
        monkeypatch.setattr(recompute, "FAR", 3)
    shape, rng = SHAPES[seed % len(SHAPES)], np.random.default_rng(seed)
    f = random_program(seed)
    compiled = jit(f)
    for value in (1.5, -0.7, np.nan, np.inf):
        xs = [rng.normal(size=shape), scattered(rng.normal(size=shape[-1]))]
        xs = spoilt(xs, value) if xs[0].size else xs
        assert_same(compiled(*xs), f(*xs), f"with {value}")
    assert (compiled.captures, compiled.fallbacks) == (1, 0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_elementary_functions_are_right_to_a_few_units_in_the_last_place(jit, dtype):
    def f(x):
        powers = [x**2, x**3, x**0.5, x**-0.5]
        return (
            x.exp(),
            x.tanh(),
            x.sigmoid(),
            F.softplus(x),
            np.sign(x),
            x.log(),
            *powers,
        )

    wide = np.random.default_rng(0).uniform(-1, 1, 4000) * np.geomspace(
        1e-12, 750, 4000
    )
    x = np.array([*EDGES, *wide, *np.linspace(-110, 90, 4001)], dtype)
    info = np.finfo(dtype)
    for got, wanted in zip(jit(f)(x), f(Tensor(x)), strict=True):
        np.testing.assert_allclose(got.data, wanted.data, 8 * info.eps, info.tiny)


def test_tanh_never_passes_one_and_reaches_it(jit):
    y = jit(np.tanh)(np.linspace(-12, 12, 20001, dtype=np.float32)).data
    assert (y[0], y.min(), y.max(), y[-1]) == (-1, -1, 1, 1)


def test_comparisons_and_extremes_treat_nan_and_infinity_as_numpy_does(jit):
    def f(a, b):
        extremes = np.maximum(a, b), np.minimum(a, b), (a * b).max(-1), (a - b).min(0)
        marks = a < b, a >= b, a != b, np.isnan(a), np.isinf(a), np.isfinite(a), a > 0.1
        return *extremes, *marks

    a, b = np.float32(EDGES)[:, None], np.float32([*EDGES[:4], 0.1, *EDGES[5:]])
    for x, y in [(a, b), (a, np.nan_to_num(b))]:
        assert_same(jit(f)(x, y), f(*tensors([x, y])))


@pytest.mark.parametrize(
    "dtype", ["float16", "int8", "int32", "int64", "uint8", "bool"]
)
def test_other_dtypes(jit, dtype):
    def f(x, w):
        mixed = x * w, x + x, x.sum(axis=0), x.mean(), x > 1, where(x, w, 2)
        return *mixed, x.T, x[1:].astype(np.float32), np.stack([x, x]), x.argmax(-1)

    x, w = np.array([[0, 1, 2], [100, 0, 3]], dtype), np.float32([0.5, 2, -1])
    assert_same(jit(f)(x, w), f(*tensors([x, w])))


def test_long_sums_stay_accurate_and_long_rows_fit(jit):
    x = np.full(3_000_000, 0.1, np.float32)
    mean, centred = jit(lambda x: (x.mean(), (x - x.mean(-1, keepdims=True)).max()))(x)
    assert abs(mean.item() - 0.1) < 1e-7
    assert abs(centred.item()) < 1e-7


def test_a_sum_that_overflows_on_the_way_is_left_to_the_eager_engine(jit):
    compiled = jit(lambda x: F.relu(x).mean())
    assert compiled(np.float32([1, 3])).item() == 2
    assert compiled(np.float32([3e38, 3e38])).item() == np.float32(3e38)
    assert compiled(np.float32([5, 3])).item() == 4
    assert compiled.fallbacks == 1


def test_attention_changes_its_method_when_scores_overflow(jit):
    compiled, x = jit(lambda x: F.attention(x, x, x)), np.eye(3, dtype=np.float32)
    for scale in (1, 1e30):
        assert_same(compiled(x * scale), F.attention(*[x * scale] * 3))
    assert compiled.fallbacks == 1


def test_a_mean_squared_error_changes_its_method_when_it_is_not_finite(jit):
    f = with_gradients(F.mse_loss)
    compiled, target = jit(f), np.zeros(4, np.float32)
    for value in (1, 3e19, np.inf, np.nan):
        x = np.float32([value, 1, 2, 3])
        assert_same(compiled(x, target), f(x, target))
    assert compiled.fallbacks == 3


def test_transforms_nest_inside_and_outside(jit):
    def f(x):
        return (x.tanh() * x.sum()).sum()

    def inside(X):
        return vmap(grad(f))(X), hessian(f)(X[0]), jvp(f, (X[0],), (X[1],))

    X = np.random.default_rng(0).normal(size=(4, 3))
    assert_same(jit(inside)(X), inside(X))
    assert_same(vmap(grad(jit(f)))(X), vmap(grad(f))(X))
    with no_grad():
        assert_same(jit(lambda x: jit(grad(f))(x) * 2)(X[0]), 2 * grad(f)(X[0]))

"""Random programs on awkward shapes, run by nnlab and by HIPS autograd."""

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnlab import Tensor
from nnlab.autodiff import checkpoint, grad, jvp
from tests.sampling import sampled


def random_shape(rng):
    """0-d, size-1 and empty shapes are all common."""
    lengths = rng.choice(4, rng.integers(4), p=[0.06, 0.3, 0.32, 0.32])
    return tuple(lengths.tolist())


def broadcastable(shape, rng):
    tail = shape[rng.integers(len(shape) + 1) :]
    return tuple(n if rng.random() < 0.6 else 1 for n in tail)


def leaf(shape, rng):
    """A leaf whose memory is often strided, reversed or in Fortran order."""
    x = Tensor(0.0, requires_grad=True)
    if shape and rng.random() < 0.6:
        x.data = rng.normal(size=(*shape[:0:-1], 2 * shape[0])).T[::-2]
    else:
        x.data = np.array(rng.normal(size=shape))
    return x


def random_step(xp, a, b, rng):
    """One operation on a, and on b if it fits. `xp` is numpy or autograd.numpy."""
    axes = tuple(i - a.ndim for i in range(a.ndim) if rng.random() < 0.5)
    keepdims, order = bool(rng.integers(2)), rng.permutation(a.ndim).tolist()
    steps = [
        lambda: xp.tanh(a),
        lambda: xp.sin(a) * 2 - xp.cos(a),
        lambda: xp.log(1 + xp.exp(-a * a)) + xp.sqrt(1 + a**2),
        lambda: xp.sum(a, axis=axes, keepdims=keepdims),
        lambda: xp.transpose(a, order),
        lambda: xp.reshape(a, a.shape[::-1]),
        lambda: xp.stack([a, -a * a], axis=int(rng.integers(a.ndim + 1))),
    ]
    if a.size and axes:
        steps += [
            lambda: xp.mean(a, axis=axes, keepdims=keepdims),
            lambda: xp.max(a, axis=axes[0], keepdims=keepdims),
            lambda: a[rng.integers(-len(a), len(a), size=3)],
        ]
    if a.ndim:
        steps += [
            lambda: a[..., ::-2],
            lambda: a[rng.random(a.shape) < 0.6],
            lambda: xp.concatenate([a, xp.sin(a)], axis=-1),
        ]
    if a.ndim >= 2:
        steps += [lambda: xp.tanh(a @ xp.swapaxes(a, -1, -2))]
    pairs = zip(a.shape[::-1], b.shape[::-1], strict=False)
    if all(m == n or 1 in (m, n) for m, n in pairs):
        steps += [lambda: a + b, lambda: a - b, lambda: a * xp.tanh(b)] * 2
        steps += [lambda: a / (1 + b * b), lambda: (1 + a * a) ** xp.sin(b)]
    return steps[rng.integers(len(steps))]()


def program(xp, seed):
    def run(*inputs):
        rng, values = np.random.default_rng(seed), list(inputs)
        for _ in range(12):
            a, b = (values[i] for i in rng.integers(len(values), size=2))
            values.append(random_step(xp, a, b, rng))
        return sum(xp.sum(xp.sin(value)) for value in values)

    return run


def inputs_for(seed):
    rng = np.random.default_rng([seed, 1])
    shape = random_shape(rng)
    return [leaf(s, rng) for s in (shape, broadcastable(shape, rng), random_shape(rng))]


SEEDS = sampled(range(150), one_in=3)


def test_the_seeds_cover_the_awkward_shapes():
    arrays = [x.data for seed in SEEDS for x in inputs_for(seed)]
    assert sum(x.ndim == 0 for x in arrays) > len(SEEDS) / 15
    assert sum(x.size == 0 for x in arrays) > len(SEEDS) / 15
    assert sum(x.size == 1 and x.ndim > 0 for x in arrays) > len(SEEDS) / 15
    assert sum(not x.flags.forc for x in arrays) > len(SEEDS) / 15


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_has_the_derivatives_that_autograd_finds(seed):
    def same(ours, theirs):
        for a, b in zip(ours, theirs, strict=True):
            assert_allclose(Tensor(a).data, b, rtol=1e-9, atol=1e-10, strict=True)

    ours, theirs, every = program(np, seed), program(anp, seed), (0, 1, 2)
    tensors = inputs_for(seed)
    xs = [x.data for x in tensors]
    vs = [np.random.default_rng(seed).normal(size=x.shape) for x in xs]

    def along(gradient):
        return lambda *a: sum(
            (g * v).sum() for g, v in zip(gradient(*a), vs, strict=True)
        )

    gradients = autograd.grad(theirs, every)(*xs)
    y = ours(*tensors) if seed % 2 else checkpoint(ours, *tensors)
    y.backward()
    same([y, *(x.grad for x in tensors)], [theirs(*xs), *gradients])
    same([jvp(ours, xs, vs)[1]], [along(lambda: gradients)()])

    Hv = autograd.grad(along(autograd.grad(theirs, every)), every)(*xs)
    same(grad(along(grad(ours, every)), every)(*xs), Hv)
    same([jvp(grad(ours), xs, vs)[1]], Hv[:1])

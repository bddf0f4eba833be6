"""The training loop, and the results that the book quotes from it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from nnlab.data import ReviewWorld, make_regression, make_spiral
from nnlab.manual import MLP, TextClassifier, mse_loss
from nnlab.nn import functional as F
from nnlab.optim import SGD, Adam, warmup_cosine
from nnlab.train import accuracy, accuracy_by_template, train
from tests.sampling import sampled

X, Y = SPIRAL = make_spiral()


def test_the_spiral_needs_a_hidden_layer():
    linear, mlp = MLP([2, 3]), MLP([2, 64, 3])
    for model in (linear, mlp):
        train(model, SPIRAL, Adam(0.02), 500, batch_size=None)
    assert accuracy(linear, SPIRAL) == pytest.approx(0.52, abs=0.04)
    assert accuracy(mlp, SPIRAL) > 0.99


@pytest.mark.once
@pytest.mark.parametrize("language", sampled(["zh", "en"], one_in=2))
@pytest.mark.parametrize(("hidden", "negated"), [(0, 0), (32, 1)])
def test_a_hidden_layer_learns_negation_but_never_contrast(language, hidden, negated):
    world = ReviewWorld(language=language)
    (sentences, labels, _), (unseen, answers, templates) = world.split()
    model = TextClassifier(len(world.itos), hidden=hidden)
    train(model, (*world.encode(sentences), labels), Adam(0.01), 1500)
    scores = accuracy_by_template(model, (*world.encode(unseen), answers), templates)
    assert scores == {"single": 1, "negated": negated, "contrast": 0.5, "both": 1}


def test_another_loss_reaches_the_least_squares_solution():
    x, y, _, _ = make_regression()
    model = MLP([3, 1])
    train(model, (x, y[:, None]), SGD(0.2), 100, batch_size=None, loss=mse_loss)
    best = np.linalg.lstsq(np.c_[x, np.ones(len(x))], y)[0]
    assert_allclose(np.r_[model.params["W1"].ravel(), model.params["b1"]], best)


@pytest.mark.parametrize("from_function", [False, True])
def test_a_run_stopped_and_resumed_equals_an_unbroken_one(from_function):
    world = ReviewWorld()

    def draw(rng, n=8):
        sentences, labels, _ = zip(*(world.sample(rng) for _ in range(n)), strict=True)
        return *world.encode(sentences), np.array(labels)

    data = draw if from_function else draw(np.random.default_rng(0), 200)
    settings = {"seed": 3, "clip": 0.1, "schedule": warmup_cosine(0.05, 3, 20)}
    whole, broken = (TextClassifier(37, dropout=0.3) for _ in range(2))
    unbroken = train(whole, data, Adam(1), 20, **settings)
    before, after = Adam(1), Adam(1)
    first = train(
        broken, data, before, 20, callback=lambda step, loss: step == 7, **settings
    )
    after.load_state_dict(before.state_dict())
    second = train(broken, data, after, 20, start=first.end, **settings)
    assert (first.end, second.start, second.end) == (7, 7, 20)
    assert first.losses + second.losses == unbroken.losses
    assert unbroken.lrs == [settings["schedule"](step) for step in range(20)]
    assert_equal(broken.params, whole.params)


def test_each_seed_and_step_draws_its_own_batch():
    runs = [train(MLP([2, 3]), SPIRAL, SGD(0), 5, seed=seed) for seed in (0, 1)]
    assert len({loss for run in runs for loss in run.losses}) == 10


def test_clipping_bounds_the_step_and_the_history_keeps_the_raw_norm():
    model, start = MLP([2, 3]), MLP([2, 3]).params
    history = train(model, SPIRAL, SGD(1), 1, clip=0.01)
    moved = np.concatenate([(model.params[k] - start[k]).ravel() for k in start])
    assert np.linalg.norm(moved) == pytest.approx(0.01)
    assert history.grad_norms[0] > 0.05


@pytest.mark.filterwarnings("error")
def test_divergence_is_reported_before_it_ruins_the_weights():
    model = MLP([2, 2])
    with pytest.raises(FloatingPointError, match=r"at step \d+.*learning rate"):
        train(model, (X, X), SGD(1e3), 1000, loss=mse_loss)
    assert all(np.isfinite(w).all() for w in model.params.values())


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: train(m, (X, Y[1:]), SGD(1), 1), r"\[600, 599\]"),
        (lambda m: train(m, (X[:0], Y[:0]), SGD(1), 1), "empty"),
        (lambda m: train(m, X, SGD(1), 1), "tuple"),
        (lambda m: train(m, ReviewWorld().dataset(9), SGD(1), 1), "encode"),
        (lambda m: train(m, SPIRAL, SGD(1), 1e3), "steps"),
        (lambda m: train(m, SPIRAL, SGD(1), 1, batch_size=0), "batch_size"),
        (lambda m: train(m, SPIRAL, SGD, 1), r"SGD\(lr\)"),
        (lambda m: train(m, SPIRAL, SGD(1), 1, clip=0), "clip"),
        (lambda m: train(m, SPIRAL, SGD(1), 1, loss=F.mse_loss), "from nnlab.manual"),
        (lambda m: train(m, (X * np.nan, Y), SGD(1), 1), "NaN or inf in the data"),
        (lambda m: accuracy(m, (X, Y[:, None])), "shapes must be equal"),
        (lambda m: accuracy(m, (X, Y + 0.5)), "class numbers"),
        (lambda m: accuracy_by_template(m, SPIRAL, ["a"]), "templates"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_model_alone(call, cause):
    model = MLP([2, 3])
    with pytest.raises((TypeError, ValueError, FloatingPointError), match=cause):
        call(model)
    assert_equal(model.params, MLP([2, 3]).params)


@pytest.mark.parametrize(
    "make",
    [
        make_spiral,
        make_regression,
        ReviewWorld().split,
        lambda seed: ReviewWorld().dataset(1, seed),
        lambda seed: ReviewWorld().sample(seed),
        lambda seed: MLP([2, 3], seed=seed),
        lambda seed: TextClassifier(5, seed=seed),
    ],
)
def test_nothing_draws_from_an_unseeded_generator(make):
    with pytest.raises(TypeError, match="seed"):
        make(seed=None)

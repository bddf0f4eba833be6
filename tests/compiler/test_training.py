"""A whole step, and whole runs, compiled."""

import numpy as np
import pytest

from nnlab import compiler, manual, nn
from nnlab.data import make_spiral
from nnlab.examples.fashion_mnist import network
from nnlab.nn import functional as F
from nnlab.optim import SGD, AdamW, Momentum
from nnlab.text import train_lm
from nnlab.train import backward, train
from tests.compiler.comparing import assert_same
from tests.sampling import sampled

X, LABELS = make_spiral()


def stepper(model, optimizer):
    def step(x, labels):
        loss = backward(model, F.cross_entropy, [x], labels)
        optimizer.step(model)
        return loss

    return step


@pytest.mark.parametrize("kind", [SGD, Momentum, AdamW])
def test_a_step_with_backward_and_an_optimizer_follows_the_eager_one(jit, kind):
    def run(wrap):
        model, optimizer = nn.MLP([2, 8, 3]).to(np.float32), kind(0.1)
        plain = stepper(model, optimizer)
        step, losses = wrap(plain), []
        for i in range(7):
            optimizer.lr = 0.1 / (1 + i)
            losses.append((plain if i == 3 else step)(X[i::10], LABELS[i::10]))
            if i == 4:
                optimizer.load_state_dict(optimizer.state_dict())
        assert getattr(step, "captures", 1) == 1
        grads = [p.grad for p in model.parameters()]
        return losses, grads, model.state_dict(), optimizer.state_dict()

    assert_same(run(jit), run(lambda f: f))


@pytest.mark.parametrize(("dtype", "size"), [(np.float16, 1e-3), (np.float32, 1e25)])
def test_a_step_that_needs_a_wider_dtype_gets_it(jit, dtype, size):
    def run(wrap):
        params, optimizer = {"w": np.ones(2, dtype)}, AdamW(0.1)
        step = wrap(lambda params, g: optimizer.step(params, {"w": g}))
        for scale in (1, size, 1):
            step(params, np.array([scale, -scale], dtype))
        return params

    assert_same(run(jit), run(lambda f: f))


def test_gradients_add_up_until_they_are_cleared():
    W = nn.Parameter([1.0, 2.0])
    step = compiler.jit(lambda x: (W * x).sum().backward(), "numpy")
    for _ in range(3):
        step(np.array([1.0, 10.0]))
    assert W.grad.tolist() == [3, 30]
    W.zero_grad()
    step(np.array([5.0, 6.0]))
    assert (W.grad.tolist(), step.captures) == ([5, 6], 2)


def test_a_step_that_fails_a_check_changes_nothing():
    model, optimizer = nn.Sequential(nn.BatchNorm1d(2), nn.Linear(2, 3, 0)), AdamW(0.1)
    step = compiler.jit(stepper(model, optimizer), "numpy")
    step(X, LABELS)
    before = model.state_dict(), optimizer.state_dict()
    with pytest.raises(ValueError, match="labels must lie"):
        step(X, LABELS + 1)
    np.testing.assert_equal((model.state_dict(), optimizer.state_dict()), before)


def test_the_rate_cannot_be_set_inside():
    optimizer = SGD(0.1)
    with pytest.raises(TypeError, match="between compiled calls"):
        compiler.jit(lambda: setattr(optimizer, "lr", 0.5), "numpy")()
    assert repr(optimizer) == "SGD(lr=0.1)"


IDS = np.random.default_rng(0).integers(7, size=(3, 5))
MODELS = {
    "GPT": (lambda: nn.GPT(7, 5, 8), [IDS], IDS[::-1]),
    "Llama": (lambda: nn.Llama(7, 5, 8, heads=2), [IDS], IDS[::-1]),
    "GRU": (
        lambda: nn.RecurrentClassifier(7, cell="gru"),
        [IDS, IDS != 3],
        IDS[:, 0] % 2,
    ),
    "CNN": (network, [np.random.default_rng(0).random((3, 1, 28, 28))], IDS[:, 0]),
}


@pytest.mark.parametrize("name", sampled(MODELS, one_in=2))
def test_a_models_gradients_and_buffers(jit, name):
    make, inputs, labels = MODELS[name]

    def run(f):
        model = make().to(np.float64)
        loss = f(model, F.cross_entropy, inputs, labels)
        return loss, [p.grad for p in model.parameters()], model.state_dict()

    assert_same(run(jit(backward)), run(backward))


@pytest.mark.filterwarnings("ignore:.*NumPy back end")
@pytest.mark.parametrize("accumulate", sampled([3, 1], one_in=2))
def test_train_gives_the_same_curve_and_resumes_exactly(accumulate):
    def run(compiled, *stops):
        layers = nn.Linear(2, 16, 0), nn.BatchNorm1d(16), nn.Dropout(0.2, 0), nn.ReLU()
        model, optimizer = nn.Sequential(*layers, nn.Linear(16, 3, 1)), AdamW(0.02)
        how = {"compiled": compiled, "accumulate": accumulate, "clip": 1.0}
        losses = []
        for stop in stops:
            losses += train(
                model, (X, LABELS), optimizer, stop, start=len(losses), **how
            ).losses
        return losses, model.state_dict()

    whole = run(True, 20)
    np.testing.assert_allclose(whole[0], run(False, 20)[0], 1e-7)
    np.testing.assert_equal(run(True, 7, 20), whole)


@pytest.mark.filterwarnings("ignore:.*NumPy back end")
def test_train_lm_resumes_a_compiled_run_exactly(tmp_path):
    text, sizes = (
        "tick tock " * 50,
        {"width": 8, "context": 8, "steps": 30, "layers": 1},
    )
    whole = train_lm(text, compiled=True, **sizes)
    out = tmp_path / "m.npz"
    train_lm(text, out, compiled=True, callback=lambda p: p.step == 11, **sizes)
    resumed = train_lm(text, out, compiled=True, resume=True)
    assert resumed.progress.losses == whole.progress.losses
    np.testing.assert_equal(resumed.network.state_dict(), whole.network.state_dict())
    eager = train_lm(text, **sizes).progress.losses
    np.testing.assert_allclose(whole.progress.losses, eager, 1e-3)


def test_a_hand_written_model_cannot_be_compiled():
    with pytest.raises(TypeError, match="computes its gradients by hand"):
        train(manual.MLP([2, 3]), (X, LABELS), SGD(0.1), 1, compiled=True)

"""The recurrent and Transformer classifiers, on sentences whose bags are new."""

from functools import cache

import numpy as np
import pytest

from nnlab import nn
from nnlab.data import ReviewWorld
from nnlab.optim import Adam, warmup_cosine
from nnlab.train import accuracy_by_template, train
from tests.sampling import sampled

MODELS = {
    "rnn": lambda n, seed: nn.RecurrentClassifier(n, seed=seed, cell="rnn"),
    "gru": lambda n, seed: nn.RecurrentClassifier(n, seed=seed, cell="gru"),
    "transformer": lambda n, seed: nn.TransformerClassifier(n, seed=seed),
    "causal": lambda n, seed: nn.TransformerClassifier(
        n, seed=seed, positions=False, causal=True
    ),
}


@cache
def corpus(language):
    world = ReviewWorld(concession=True, language=language)
    (sentences, labels, _), (unseen, answers, templates) = world.split()
    data = (*world.encode(sentences), labels)
    return len(world.itos), data, (*world.encode(unseen), answers), templates


@pytest.mark.once
@pytest.mark.parametrize("seed", sampled(range(5), one_in=5))
@pytest.mark.parametrize("language", sampled(["zh", "en"], one_in=2))
@pytest.mark.parametrize(("kind", "steps"), [("gru", 120), ("transformer", 200)])
def test_an_order_aware_model_reaches_99_percent_on_every_template(
    kind, steps, language, seed
):
    vocab_size, data, test, templates = corpus(language)
    model = MODELS[kind](vocab_size, seed).to(np.float32)
    schedule = warmup_cosine(0.02, 10, steps)
    train(model, data, Adam(0.02), steps, seed=seed, clip=1.0, schedule=schedule)
    scores = accuracy_by_template(model, test, templates)
    assert "concession" in scores
    assert min(scores.values()) >= 0.99, scores


def logits_and_grads(model, ids, mask):
    model.zero_grad()
    logits = model(ids, mask)
    nn.functional.cross_entropy(logits, [1]).backward()
    return [logits.data, *(p.grad for p in model.parameters())]


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize(("left", "right"), [(0, 3), (2, 0), (1, 50)])
def test_padding_changes_no_logit_and_no_gradient(kind, left, right):
    model, words = MODELS[kind](10, 0), [4, 7, 2, 9]
    ids, mask = [[3] * left + words + [0] * right], [[0] * left + [1] * 4 + [0] * right]
    plain = logits_and_grads(model, [words], [[1] * 4])
    for got, wanted in zip(logits_and_grads(model, ids, mask), plain, strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-12)


@pytest.mark.parametrize("kind", MODELS)
def test_swapping_two_words_changes_the_logits(kind):
    first, second = MODELS[kind](10, 0)([[4, 7, 2], [7, 4, 2]], np.ones((2, 3))).data
    assert np.abs(first - second).max() > 1e-6


@pytest.mark.parametrize("kind", MODELS)
def test_float32_stays_float32(kind):
    model = MODELS[kind](10, 0).to(np.float32)
    results = logits_and_grads(model, [[4, 7, 0]], [[1, 1, 0]])
    assert {array.dtype for array in results} == {np.dtype(np.float32)}


@pytest.mark.parametrize("kind", MODELS)
def test_an_empty_sentence_is_named(kind):
    with pytest.raises(ValueError, match=r"sentence 1 .* empty"):
        MODELS[kind](10, 0)([[4], [0]], [[1], [0]])

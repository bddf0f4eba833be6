import os
import sys
from textwrap import dedent

import numpy as np
import pytest

from nnlab.exercises import all_exercises, check, get, running
from tests.exercises.answers import mistaken_source
from tests.sampling import sampled

SEEDS = range(int(os.environ.get("NNLAB_EXERCISE_SEEDS", "2")))
each_exercise = pytest.mark.parametrize(
    "exercise", all_exercises(), ids=lambda exercise: exercise.name
)


def diagnoses(name, source, seeds=SEEDS):
    results = [check(name, source, ("en", "zh")[seed % 2], seed) for seed in seeds]
    assert all(r.passed == (r.diagnosis == "correct") and r.message for r in results)
    return {result.diagnosis for result in results}


@each_exercise
def test_the_solution_passes(exercise):
    assert diagnoses(exercise.name, exercise.solution) == {"correct"}


@each_exercise
def test_the_stubs_fail(exercise):
    for stub in exercise.stub.values():
        assert diagnoses(exercise.name, stub, [0]) == {"not-implemented"}


@pytest.mark.parametrize(
    ("exercise", "diagnosis", "mistake"),
    [
        pytest.param(exercise, diagnosis, mistake, id=f"{exercise.name}:{diagnosis}")
        for exercise in all_exercises()
        for diagnosis, mistake in exercise._problem.mistakes
    ],
)
def test_each_listed_mistake_gets_its_own_diagnosis(exercise, diagnosis, mistake):
    source, seeds = mistaken_source(exercise, mistake), sampled(SEEDS[::-1], one_in=2)
    assert diagnoses(exercise.name, source, seeds) == {diagnosis}


@each_exercise
def test_no_nonsense_passes_or_crashes_the_check(exercise):
    for value in "None", "'ab'", "0", "[]", "{}", "object()", "[[1], [2, 3]]", "np.nan":
        source = exercise.stub["en"].replace(
            "raise NotImplementedError", f"return {value}"
        )
        result = check(exercise.name, source, seed=0)
        assert not result.passed
        assert result.diagnosis != "exception", result.message


# Answers written another way than the solutions and the listed mistakes are.
DEPTH_FIRST = """
def topological_sort(output):
    order, seen, stack = [], set(), [(output, False)]
    while stack:
        node, finished = stack.pop()
        if finished:
            order.append(node)
        elif id(node) not in seen:
            seen.add(id(node))
            stack.append((node, True))
            stack.extend((parent, False) for parent in node.parents)
    return reversed(order)
"""
ON_NODES = """
def backpropagate(output):
    output.grad += 1
    for node in topological_sort(output):
        for i, parent in enumerate(node.parents):
            parent.grad += node.slopes[i] * node.grad
"""
RECURSIVE_PATHS = """
def backpropagate(node, d=1.0):
    if not node.parents:
        node.grad += d
    for parent, slope in zip(node.parents, node.slopes):
        backpropagate(parent, slope * d)
"""
NUDGE_IN_PLACE = """
def numerical_gradient(f, x, h):
    grad = np.empty(x.size)
    for i in range(x.size):
        x.flat[i] += h
        above = f(x)
        x.flat[i] -= 2 * h
        grad[i] = (above - f(x)) / 2 / h
        x.flat[i] += h
    return grad.reshape(x.shape)
"""
SEGMENTS = """
def checkpointed_gradient(forward, backward, x, n, k):
    kept = []
    for i in range(n):
        kept += [x] * (i % k == 0)
        x = forward(i, x)
    d = 1
    for s in range(len(kept) - 1, -1, -1):
        layers = range(s * k, min(n, s * k + k))
        xs = [kept[s]]
        for i in layers:
            xs.append(forward(i, xs[-1]))
        for i in layers[::-1]:
            d = backward(i, xs[i - s * k], d)
    return d
"""
ADAM = """
def adam_step(w, g, m, v, t, lr, decay):
    m, v = m + (g - m) / 10, v + (g**2 - v) / 1000
    step = m / (1 - 0.9**t) / ((v / (1 - 0.999**t)) ** 0.5 + 1e-8)
    return w - lr * (step + decay * w), m, v
"""
SPLIT = """
import random
def split_texts(texts, n_test, seed):
    test = random.Random(seed).sample(list(dict.fromkeys(texts)), n_test)
    return set(texts) - set(test), test
"""
TRAIN_FIRST = """
def split_texts(texts, n_test, seed):
    train = np.random.default_rng(seed).permutation(np.unique(texts))[n_test:]
    return train, set(texts) - set(train)
"""
BY_POSITION = """
def split_texts(texts, n_test, seed):
    position = {text: i for i, text in enumerate(texts)}
    shuffled = np.random.default_rng(seed).permutation(list(position))
    return shuffled[n_test:], sorted(shuffled[:n_test], key=position.__getitem__)
"""
LOOKUP = """
def embedding_backward(d_emb, ids, vocab_size):
    dE = np.zeros((vocab_size, d_emb.shape[2]))
    for b, t in np.ndindex(ids.shape):
        dE[ids[b, t]] += d_emb[b, t]
    return dE
"""
LINEAR = "def linear_backward(dy, x, W): return "
SOFTMAX = "def softmax(z): return "


@pytest.mark.parametrize(
    ("name", "source", "diagnosis"),
    [
        ("topological-sort", DEPTH_FIRST, "correct"),
        ("backpropagate", DEPTH_FIRST + ON_NODES, "correct"),
        ("numerical-gradient", NUDGE_IN_PLACE, "correct"),
        ("checkpointing", SEGMENTS, "correct"),
        ("adam-step", ADAM, "correct"),
        ("split-without-leaks", SPLIT, "correct"),
        ("split-without-leaks", TRAIN_FIRST, "correct"),
        ("split-without-leaks", BY_POSITION, "correct"),
        ("split-without-leaks", SPLIT.replace("dict.fromkeys", "set"), "set-order"),
        ("embedding-backward", LOOKUP, "correct"),
        ("linear-backward", LINEAR + "[(W @ dy.T).T, x.T @ dy, sum(dy)]", "correct"),
        ("backpropagate", RECURSIVE_PATHS, "exponential-cost"),
        (
            "backpropagate",
            DEPTH_FIRST + ON_NODES.replace("parent.grad +=", "parent.grad ="),
            "overwritten-gradient",
        ),
        ("embedding-backward", LOOKUP.replace("+=", "="), "overwritten-gradient"),
        ("checkpointing", SEGMENTS.replace("* k]", "* k + 1]"), "output-for-input"),
        ("adam-step", ADAM.replace("* w)", "* (w - lr * step))"), "decay-after-update"),
        ("linear-backward", LINEAR + "dy @ W.T, dy.T @ x, dy", "swapped-product"),
        ("stable-softmax", SOFTMAX + "np.exp(z) / np.exp(z).sum()", "wrong-axis"),
        ("stable-softmax", SOFTMAX + "np.exp(z) / np.exp(z).sum(0)", "wrong-axis"),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_an_answer_is_judged_by_what_it_does(name, source, diagnosis):
    assert diagnoses(name, "import numpy as np\n" + source) == {diagnosis}


TANH = "tanh-backward"


def tanh_answer(body):
    return "import numpy as np\ndef tanh_backward(dy, y):\n    " + body + "\n"


@pytest.mark.parametrize(
    ("body", "diagnosis", "line"),
    [
        ("return dy * (1 - y", "syntax-error", 3),
        ("pass\n  return dy", "syntax-error", 4),
        ("return dy * （1 - y）", "syntax-error", 3),
        ("z = 1\n    return np.linalg.inv(dy)", "exception", 4),
        ("return input()", "exception", 3),
        ("import sys; sys.exit(0)", "exit-called", 3),
        ("while True: pass", "endless-loop", 3),
        ("while True: print('again')", "endless-loop", 3),
        ("return [0 for _ in iter(int, 1)]", "endless-loop", 3),
        ("while 1:\n        try: 1 / 0\n        except: pass", "endless-loop", 3),
        ("return tanh_backward(dy, y)", "recursion-too-deep", 3),
        ("from nnlab.manual import tanh_backward as f", "uses-nnlab", 3),
        ("import nnlab", "uses-nnlab", 3),
        ("dy * (1 - y * y)", "returned-none", None),
        ("return 'dy'", "wrong-type", None),
        ("return (dy * (1 - y * y))[None]", "wrong-shape", None),
        ("return dy * np.nan", "not-finite", None),
        ("return dy * (y * y - 1)", "wrong-sign", None),
        ("return dy + y + 9", "wrong-value", None),
        ("dy *= 1 - y * y\n    return dy", "mutated-input", None),
    ],
)
def test_any_kind_of_failure_is_named_and_located(body, diagnosis, line, monkeypatch):
    monkeypatch.setattr(running, "MAX_STEPS", 10_000)
    for language in "en", "zh":
        result = check("tanh-backward", tanh_answer(body), language, seed=0)
        assert (result.passed, result.diagnosis, result.line) == (
            False,
            diagnosis,
            line,
        )
        assert len(result.message) < 3000


@pytest.mark.parametrize(
    ("source", "diagnosis"),
    [
        ("", "missing-function"),
        ("linear_backward = 3", "missing-function"),
        ("def linear_backward(dy): pass", "wrong-signature"),
        ("raise SystemExit", "exit-called"),
        ("from nnlab.manual import linear_backward", "uses-nnlab"),
        (LINEAR + "dy @ W.T, x.T @ dy", "wrong-count"),
        (LINEAR + "3 * dy @ W.T, x.T @ dy, dy.sum(0)", "wrong-factor"),
        (LINEAR + "W @ dy.T, x.T @ dy, dy.sum(0)", "transposed"),
        ("#" * 100_001, "too-long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_of_the_whole_answer_is_named(source, diagnosis):
    assert diagnoses("linear-backward", source, range(2)) == {diagnosis}


def slip(name, old, new):
    assert old in get(name).solution
    return pytest.param(name, get(name).solution.replace(old, new), id=f"{name}:{new}")


SLIPS = {
    "return-in-loop": [
        slip("gradient-descent", "    return", "        return"),
        slip("numerical-gradient", "    return", "        return"),
        slip("backprop-through-time", "    return", "        return"),
        slip("collect-parameters", "    return", "        return"),
    ],
    "step-too-few": [
        slip("gradient-descent", "range(", "range(1, "),
        slip("training-loop", "range(", "range(1, "),
    ],
    "wrong-order": [
        slip("mse-gradient", "return dw, db", "return db, dw"),
        slip("linear-backward", "return dx, dW, db", "return [dW, db, dx]"),
        slip("adam-step", "8), m, v", "8), v, m"),
    ],
    "wrong-count": [
        slip("mse-gradient", "return dw, db", "return dw"),
        slip("mse-gradient", "return dw, db", "return dw.tolist()"),
        slip("momentum-step", "velocity, velocity", "velocity"),
        slip("attention", "@ v, weights", "@ v"),
    ],
    "times-size": [slip("mse-gradient", "error.mean()", "error.sum()")],
    "over-size": [slip("layer-norm-backward", "dy.sum", "dy.mean")],
    "wrong-factor": [slip("mse-gradient", "db = 2 *", "db =")],
    "mutated-input": [
        slip(
            "collect-parameters",
            "return list",
            "module.params += found.values(); return list",
        ),
        slip("record-operation", "b.value\n", "b.value; a.value = 7\n"),
    ],
    # These resemble a listed mistake on some inputs, and have another cause.
    "not-finite": [
        slip("stable-softmax", "return e /", "return np.nan * e /"),
        slip("cross-entropy", "logits.max", "logits.min"),
    ],
    "wrong-value": [
        slip("gradient-descent", "gradient(w)", "gradient(w / 2)"),
        slip("mean-backward", "shape[axis]", "shape[axis if axis > -2 else 0]"),
    ],
}


@pytest.mark.parametrize(
    ("name", "source", "diagnosis"),
    [pytest.param(*p.values, d, id=p.id) for d in SLIPS for p in SLIPS[d]],
)
def test_a_slip_gets_the_diagnosis_that_is_true_of_it(name, source, diagnosis):
    assert diagnoses(name, source) == {diagnosis}


def test_an_exercises_advice_is_given_only_for_the_mistake_that_it_describes():
    solution = get("record-operation").solution
    slope = check("record-operation", solution.replace("1.0, -1.0", "1.0, 1.0"))
    value = check("record-operation", solution.replace("x - y", "y - x"))
    assert slope.diagnosis == value.diagnosis == "wrong-sign"
    assert "The slope for `b`" in slope.message
    assert "The slope for `b`" not in value.message


def test_a_missing_result_shows_what_was_really_returned():
    source = "def mse_gradient(X, y, w, b): return 0 * w + [3, 4]"
    assert check("mse-gradient", source).message.endswith("Got:\n  [3., 4.]")


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("return dy * （1 - y)", "`(`"),
        ("return max(1，2)", "`,`"),
        ("return np。tanh(y)", "`.`"),
        ("return 1。5", "`.`"),
        ("return y【0】", "`[`"),
        ("if y： pass", "`:`"),
        ("return “y”", '`"`'),
        ("return 1 − y", "`-`"),
        ("return\u3000y", "全角空格"),
        ("return\xa0y", "不换行空格"),
    ],
)
def test_full_width_punctuation_is_explained_in_chinese(body, advice):
    result = check("tanh-backward", tanh_answer(body + "  # 注释，没关系"), "zh")
    assert (result.diagnosis, result.line) == ("syntax-error", 3)
    assert advice in result.message.splitlines()[0]
    assert "输入法" in result.message


@pytest.mark.parametrize(
    "body", ["return dy * (1 - y * y)", "return dy", "raise NotImplementedError"]
)
def test_what_the_reader_prints_is_shown_whatever_the_verdict(body):
    source = "print('at the top')\n" + tanh_answer(f"print('inside'); {body}")
    assert {"  at the top", "  inside"} <= {*check(TANH, source).message.splitlines()}
    assert check(TANH, "print('so far')\n1 / 0").message.endswith("  so far")


def test_a_result_that_exits_when_it_is_read_does_not_end_the_check():
    source = "class A:\n    __array__ = __repr__ = lambda *a, **k: exit()\n"
    assert check(TANH, source + tanh_answer("return A()")).diagnosis == "wrong-type"


def test_an_exercise_without_inputs_passes_nothing(monkeypatch):
    monkeypatch.setattr(get(TANH)._problem, "cases", lambda dice: [])
    with pytest.raises(ValueError, match="has no inputs"):
        check(TANH, tanh_answer("pass"))


def test_a_message_shows_the_input_both_results_and_what_was_printed(capsys):
    source = "def relu_backward(dy, x):\n    print('here')\n    return dy * (x >= 0)"
    result = check("relu-backward", source, seed=1)
    assert result.message.splitlines()[-4:] == [
        "Got:",
        "  " + result.message.splitlines()[-3].strip(),
        "Your code printed:",
        "  here",
    ]
    shown = [line.split("=")[-1] for line in result.message.splitlines() if "[" in line]
    dy, x, expected, got = (np.array(eval(text)) for text in shown)
    assert expected.tolist() == (dy * (x > 0)).tolist()
    assert got.tolist() == (dy * (x >= 0)).tolist()
    assert capsys.readouterr().out == ""


def test_inputs_are_fresh_unless_a_seed_is_given():
    source = tanh_answer("return dy")
    results = [check("tanh-backward", source) for _ in range(3)]
    assert len({result.message for result in results}) > 1
    assert check("tanh-backward", source, seed=results[0].seed) == results[0]


def test_the_readers_own_trials_and_classes_do_not_interfere():
    extras = """
        from __future__ import annotations
        from dataclasses import dataclass
        @dataclass
        class Point:
            x: float
        if __name__ == "__main__":
            import nnlab
            raise SystemExit
    """
    assert check("tanh-backward", dedent(extras) + get("tanh-backward").solution).passed


def test_a_check_leaves_the_interpreter_as_it_was():
    def state():
        return sys.stdin, sys.getrecursionlimit(), sys.stdout, np.geterr()

    before = state()
    body = "import sys; sys.setrecursionlimit(5000); np.seterr('raise'); exit()"
    assert not check("tanh-backward", tanh_answer(body)).passed
    assert state() == before


def test_an_unknown_language_is_refused():
    with pytest.raises(ValueError, match="'en' or 'zh'"):
        check("tanh-backward", "", "fr")


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("cached-attention", "np.sqrt(q.shape[1])", "q.shape[1]"),  # an empty cache
        ("round-float", "np.copysign(np.inf, x)", "np.inf"),  # inf is the answer
    ],
)
def test_empty_inputs_and_infinite_answers_get_a_plain_diagnosis(name, right, wrong):
    assert diagnoses(name, get(name).solution.replace(right, wrong)) == {"wrong-value"}

"""Run a reader's code, and turn whatever goes wrong in it into a `Fault`.

A browser has no signals, threads or processes, so an endless loop is ended by a
counter that is compiled into the reader's loops and functions. (`sys.settrace`
misses `while True: pass`, and a bare `except` switches it off.) This guards
against accidents. It is no sandbox: the code can do whatever its author can.
"""

import ast
import inspect
import io
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from nnlab.exercises.problem import Dice, Fault, Function, Problem

FILENAME = "<answer>"
MODULE = "_nnlab_answer"  # not "__main__", so that the reader's own trials stay out
STEP = "_nnlab_step"
MAX_STEPS = 500_000  # loop passes and calls per input; a solution needs under 20,000
MAX_PRINTED = 1000  # characters


@dataclass
class Outcome:
    """What one call gave, and its arguments as the call left them."""

    args: tuple = ()
    value: Any = None
    fault: Fault | None = None
    printed: str = ""


@dataclass
class Program:
    """An answer's function, and the copies of the `given` classes in its file."""

    function: Function
    classes: dict[type, type] = field(default_factory=dict)


class Capture(io.StringIO):
    """Keeps the beginning of what is printed."""

    def write(self, text: str) -> int:
        super().write(text[: MAX_PRINTED - self.tell()])
        return len(text)


class Steps:
    """Counts the steps of the current attempt."""

    taken = 0

    @classmethod
    def take(cls) -> bool:
        cls.taken += 1
        if cls.taken > MAX_STEPS:
            raise Fault("endless-loop", steps=MAX_STEPS)
        return True


@lru_cache(maxsize=16)
def compile_counted(source: str) -> CodeType:
    """Compile, with a step at each pass of a loop and each call of a function."""

    def step(place: ast.AST) -> ast.expr:
        name = ast.copy_location(ast.Name(STEP, ast.Load()), place)
        return ast.copy_location(ast.Call(name, [], []), place)

    tree = ast.parse(source, FILENAME)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.While | ast.For | ast.FunctionDef):
            node.body.insert(0, ast.copy_location(ast.Expr(step(node)), node))
        elif isinstance(node, ast.comprehension):
            node.ifs.insert(0, step(node.iter))
    return compile(tree, FILENAME, "exec", dont_inherit=True)


def refuse_nnlab(name: str, *args: Any, **kwargs: Any) -> Any:
    if name.partition(".")[0] == "nnlab":
        raise Fault("uses-nnlab")
    return __import__(name, *args, **kwargs)


@contextmanager
def watched(output: Capture) -> Iterator[None]:
    streams = sys.stdin, sys.stdout, sys.stderr
    limit = sys.getrecursionlimit()
    Steps.taken = 0
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), output, output
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)
            sys.stdin, sys.stdout, sys.stderr = streams


def attempt(action: Callable[[], Any], args: tuple = ()) -> Outcome:
    outcome, output = Outcome(args), Capture()
    try:
        with watched(output):
            outcome.value = action()
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        outcome.fault = as_fault(error)
        unwind(error)
    outcome.printed = output.getvalue()
    return outcome


def unwind(error: BaseException) -> None:
    """Free a traceback link by link. A long one overflows a browser's stack."""
    links = [error.__traceback__]
    while links[-1]:
        links.append(links[-1].tb_next)
    error.__traceback__ = None
    while links:
        if link := links.pop():
            link.tb_next = None


def answer_lines(error: BaseException) -> list[int]:
    frames = traceback.walk_tb(error.__traceback__)
    return [line for frame, line in frames if frame.f_code.co_filename == FILENAME]


def as_fault(error: BaseException) -> Fault:
    """Name an error, and find the last of the reader's lines that it passed."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ").strip()
    lines = answer_lines(error)
    match error:
        case Fault():
            fault = error
        case SyntaxError() if not lines:
            fault = Fault("syntax-error", error=error.msg, line=error.lineno)
            if code := re.search(r"character .*U\+([0-9A-F]+)", error.msg):
                fault.facts["character"] = chr(int(code[1], 16))
            elif error.msg == "invalid decimal literal":  # Python 3.11.5, after a digit
                fault.facts["character"] = (error.text or "")[error.offset :][:1]
        case NotImplementedError():
            fault = Fault("not-implemented")
        case RecursionError():
            fault = Fault("recursion-too-deep")
            del lines[-1:]  # blame the call, not the line where the stack ran out
        case SystemExit():
            fault = Fault("exit-called")
        case _:
            fault = Fault("exception", error=text)
    if lines:
        fault.facts["line"] = lines[-1]
    return fault


def in_new_module(source: str, pick: Callable[[dict[str, Any]], Any]) -> Outcome:
    """Run the reader's file, and give what `pick` makes of its names."""
    module = ModuleType(MODULE)
    builtins = vars(sys.modules["builtins"]) | {"__import__": refuse_nnlab}

    def run_file() -> Any:
        vars(module).update({"__builtins__": builtins, STEP: Steps.take})
        exec(compile_counted(source), vars(module))
        return pick(vars(module))

    sys.modules[MODULE] = module  # where dataclasses look for it
    try:
        return attempt(run_file)
    finally:
        sys.modules.pop(MODULE, None)


def load(problem: Problem, source: str) -> Outcome:
    """Run the reader's file, and find its `Program`."""
    name = problem.solution.__name__
    wanted = inspect.signature(problem.solution)

    def find_program(names: dict[str, Any]) -> Program:
        function = names.get(name)
        if not callable(function):
            raise Fault("missing-function", signature=f"{name}{wanted}")
        if (getattr(function, "__module__", "") or "").startswith("nnlab."):
            raise Fault("uses-nnlab")
        try:
            inspect.signature(function).bind(*wanted.parameters)
        except TypeError:
            raise Fault("wrong-signature", signature=f"{name}{wanted}") from None
        limit = sys.getrecursionlimit()  # the file may have raised it

        def answer(*args: Any) -> Any:
            sys.setrecursionlimit(limit)
            return function(*args)

        own = {given: names.get(given.__name__) for given in problem.given}
        return Program(answer, {k: v for k, v in own.items() if isinstance(v, type)})

    return in_new_module(source, find_program)


def call(problem: Problem, function: Function, args: tuple) -> Outcome:
    """Try an answer on one input."""
    returned = []

    def answer(*args: Any) -> Any:
        returned.append(function(*args))
        return returned[-1]

    def observe() -> Any:
        try:
            return problem.observe(answer, *args)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            if not returned or answer_lines(error):
                raise
        # The answer ran to its end, but gave nothing that the observer can read.
        diagnosis = "returned-none" if returned[-1] is None else "wrong-type"
        raise Fault(diagnosis, got=returned[-1])

    return attempt(observe, args)


def run_all(problem: Problem, program: Program, seed: int) -> Iterator[Outcome]:
    """Call a program on inputs of its own, until a fault that ends the run."""
    # Classes that no longer take the stub's arguments give way to the stub's.
    own = Dice(seed, program.classes)
    made = attempt(lambda: list(problem.cases(own)) if own.classes else None)
    for args in made.value or problem.cases(Dice(seed)):
        yield (outcome := call(problem, program.function, args))
        if outcome.fault and outcome.fault.diagnosis != "exception":
            return

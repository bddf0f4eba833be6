import csv
import io
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import nnlab
from nnlab.cli import exercise as command
from nnlab.cli.main import build_parser, main
from nnlab.exercises import all_exercises, get
from tests.sampling import sampled

SAVED = Path(__file__).parents[1] / "exercises" / "saved_v1.txt"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nnlab.cli.main.build_parser", cache(build_parser))  # slow

    def run(*args):
        return main(["exercise", *args]), *capsys.readouterr()

    return run


def test_the_list_has_every_name_and_chapter(run):
    rows = json.loads(run("list", "--json")[1])
    expected = [(e.name, e.chapter) for e in all_exercises()]
    assert [(row["name"], row["chapter"]) for row in rows] == expected
    columns = [line.split() for line in run("list")[1].splitlines()]
    assert [(name, int(chapter)) for chapter, name, *_ in columns] == expected


def test_the_language_may_come_before_or_after_the_action(run):
    assert "线性层" in run("list", "--lang", "zh")[1]
    assert "线性层" in run("--lang", "zh", "list")[1]


@pytest.mark.once
@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_file_fails_as_started_and_passes_once_solved(run, language):
    exercises = all_exercises()
    if language == "zh":  # so that it samples the other half
        exercises = exercises[1:] + exercises[:1]
    for exercise in sampled(exercises, one_in=2):
        assert run("start", exercise.name, "--lang", language)[0] == 0
        (path,) = Path().iterdir()
        stub = path.read_text(encoding="utf-8")
        words = "".join(stub.replace("#", "").split())
        assert "".join(exercise.task[language].split()) in words
        status, out, _ = run("check", path.name, "--lang", language)
        assert (status, out.split()[1]) == (1, "not-implemented")
        path.write_text(stub + exercise.solution, encoding="utf-8")
        assert run("check", path.name)[0] == 0
        path.unlink()


def test_start_never_overwrites(run):
    Path("attention.py").write_bytes(b"my work")
    status, _, err = run("start", "attention")
    assert status == 1
    assert "already exists" in err
    assert Path("attention.py").read_bytes() == b"my work"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_version_1_file_passes_however_it_is_named_and_saved(run, encoding, newline):
    text = SAVED.read_text(encoding="utf-8")
    Path("attention.py").write_text(text, encoding=encoding, newline=newline)
    status, out, _ = run("check", "attention.py")
    assert (status, out.splitlines()[0]) == (0, "linear-backward: correct")


def test_a_file_with_no_marker_goes_by_its_name(run):
    Path("attention.py").write_text(get("attention").solution, encoding="utf-8")
    assert run("check", "attention.py")[0] == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"x = 1", "cannot tell which exercise"),
        (b"# nnlab-exercise v2: attention", "upgrade nnlab"),
        (b"# nnlab-exercise v1: atention", "did you mean: attention"),
        (b"# nnlab-exercise v1: a\n# nnlab-exercise v1: b", "several exercises"),
        ("# 注意力".encode("gbk"), "save it as UTF-8"),
        ("x = 1".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_an_unreadable_file_gets_one_line_with_the_cause(run, content, cause):
    Path("mine.py").write_bytes(content)
    status, out, err = run("check", "mine.py")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["check", "nowhere.py"], "there is no file nowhere.py"),
        (["check", "."], "nothing to mark"),
        (["check", "work.json"], "there is no file work.json"),
        (["check", ".", "--out", "marks.xlsx"], ".csv or .json"),
        (["check", ".", "--out", "no/marks.csv"], "No such file"),
        (["start", "adam", "--lang", "zh"], "是不是：adam-step"),
        (["start", "zzz"], "nnlab exercise list"),
    ],
)
def test_a_wrong_name_gets_one_line_and_writes_nothing(run, args, cause):
    status, _, err = run(*args)
    assert (status, err.count("\n"), list(Path().iterdir())) == (1, 1, [])
    assert cause in err


@pytest.mark.parametrize("option", ["--seed=-1", "--time-limit=0", "--time-limit=nan"])
def test_a_usage_error_takes_one_line(run, capsys, option):
    with pytest.raises(SystemExit, match="2"):
        run("check", "mine.py", option)
    assert capsys.readouterr().err.count("\n") == 1


def test_an_endless_loop_is_stopped_and_located(run):
    Path("attention.py").write_bytes(b"\nwhile True: pass\n")
    status, out, _ = run("check", "attention.py")
    assert (status, out.split()[1]) == (1, "endless-loop")
    assert "Line 2: while True: pass" in out


def test_slow_code_gets_a_notice(run, monkeypatch):
    monkeypatch.setattr(command, "PATIENCE", 0)
    Path("attention.py").write_text("import time; time.sleep(1e6)", encoding="utf-8")
    _, out, err = run("check", "attention.py", "--time-limit", "0.3")
    assert "Ctrl+C" in err
    assert out.split()[1] == "out-of-time"


@pytest.mark.parametrize(
    "source",
    [
        "import os; os._exit(0)",
        "import os; os.write(1, b'attention: correct'); os._exit(0)",
        "import os, signal; os.kill(os.getpid(), signal.SIGTERM)",
        "raise KeyboardInterrupt",
    ],
)
def test_without_a_verdict_nothing_passes(run, source):
    Path("attention.py").write_text(source, encoding="utf-8")
    status, out, _ = run("check", "attention.py")
    assert (status, out.split()[1]) == (1, "crashed")


def work(**sources):
    """The site's JSON, in which a student claims to have solved everything."""
    records = {
        name.replace("_", "-"): {"source": source, "solved": True, "earlier": []}
        for name, source in sources.items()
    }
    return json.dumps({"format": "nnlab-exercises", "version": 1, "exercises": records})


def hand_in(files):
    for name, content in files.items():
        path = Path("class", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


RELU = get("relu-backward").solution


def test_a_class_is_marked_whatever_some_of_it_does(run):
    hand_in(
        {
            "a/attention.py": "import time; time.sleep(1e6)",
            "a/dual_numbers.py": "import os; os._exit(0)",
            "a/helper.py": "x = 1",
            "a/week 2/relu_backward.py": RELU,
            "a/.ipynb_checkpoints/relu_backward.py": "",
            "b.json": work(
                attention="import numpy; numpy.where = None; open('stray', 'w')",
                relu_backward=RELU,
                tanh_backward=None,
                unbroadcast=7,
                unheard_of="",
            ),
            "c.json": work(relu_backward=RELU)[:-9],
            "d.JSON": work(relu_backward=RELU)
            .replace("\n", "\r\n")
            .encode("utf-8-sig"),
            "e.json": work().replace('"version": 1', '"version": 2'),
            "f.zip": b"PK",
            "g.py": "# 注意力".encode("gbk"),
            "h.json": work(relu_backward="\ud800"),
            "__MACOSX/._b.json": b"\0",
        }
    )
    status, out, err = run("check", "class", "--format", "json", "--time-limit", "2")
    rows = json.loads(out)
    assert [(row["student"], row["exercise"], row["diagnosis"]) for row in rows] == [
        ("a", "attention", "out-of-time"),
        ("a", "dual-numbers", "crashed"),
        ("a", "", "unreadable"),
        ("a", "relu-backward", "correct"),
        ("b", "attention", "missing-function"),
        ("b", "relu-backward", "correct"),
        ("b", "tanh-backward", "not-implemented"),
        ("b", "unbroadcast", "unreadable"),
        ("b", "unheard-of", "unreadable"),
        ("c", "", "unreadable"),
        ("d", "relu-backward", "correct"),
        ("e", "", "unreadable"),
        ("f", "", "unreadable"),
        ("g", "", "unreadable"),
        ("h", "relu-backward", "exception"),
    ]
    assert all(row["passed"] == (row["diagnosis"] == "correct") for row in rows)
    assert "upgrade nnlab" in rows[11]["message"]
    assert len({row["seed"] for row in rows}) == 1
    assert (status, list(Path().rglob("stray"))) == (1, [])
    assert "runs the code in these files" in err
    assert "b: 1 passed, of 3 answered" in err


def test_work_of_version_1_from_the_site_is_marked(run):
    saved = SAVED.parents[1] / "book" / "live" / "work-v1.json"
    status, out, _ = run("check", str(saved))
    assert (status, out.splitlines()[0]) == (1, "work-v1: 1 passed, of 2 answered")


def test_names_stay_text_in_a_spreadsheet(run):
    changed = ["+1", "-2", "007", "1-2", "=1+1", "@a", "May 5", "TRUE"]
    kept = ["Ada, Jr", "Mark", "张三"]
    hand_in({f"{name}.json": work(relu_backward=RELU) for name in changed + kept})
    assert run("check", "class", "--out", "marks.csv", "--seed", "5")[:2] == (0, "")
    table = Path("marks.csv").read_bytes()
    assert table.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))
    assert {row["student"] for row in rows} == {"'" + n for n in changed} | {*kept}
    assert {(row["passed"], row["seed"]) for row in rows} == {("1", "5")}

    status, _, err = run("check", "class", "--out", "marks.csv")
    assert (status, Path("marks.csv").read_bytes()) == (1, table)
    assert "already exists" in err


def test_a_students_text_is_neither_a_formula_nor_a_terminal_command(run):
    hand_in({"a.json": work(**{"=1\x1b[2J": ""})})
    _, out, err = run("check", "class", "--format", "csv")
    assert next(csv.DictReader(io.StringIO(out)))["exercise"].startswith("'=1")
    assert "\x1b" not in err


def test_the_hint_and_the_solution_can_be_shown(run):
    assert "np.tri" in run("hint", "attention", "--lang", "zh")[1]
    Path("attention.py").write_text(run("solution", "attention")[1], encoding="utf-8")
    assert run("check", "attention.py")[0] == 0


def in_a_process(*args, **env):
    line = [sys.executable, "-m", "nnlab", *args]
    return subprocess.run(line, capture_output=True, check=True, env=os.environ | env)


def test_version():
    assert in_a_process("--version").stdout.split()[1].decode() == nnlab.__version__


@pytest.mark.parametrize("encoding", ["cp1252", "gbk"])
def test_chinese_output_survives_any_encoding(encoding):
    out = in_a_process("exercise", "list", "--lang", "zh", PYTHONIOENCODING=encoding)
    assert "线性层".encode(encoding, "backslashreplace") in out.stdout

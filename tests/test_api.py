"""The Python functions give the commands' answers as values, and leave the calling process alone."""

import inspect
import io
import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mrclassify
from mrclassify import UserError
from mrclassify.cli import COMMANDS
from mrclassify.keywords import Keywords
from mrclassify.table.options import add_options
from tests.commands import ROOT, write

pytestmark = pytest.mark.filterwarnings("ignore:took .* as the target")

PENGUINS = ROOT / "data" / "penguins.csv"
FUNCTIONS = [command for command in COMMANDS if command != "nb-show"]


@pytest.fixture(autouse=True)
def tables(cli):
    write("t.csv", "a,b,label\nu,u,A\nu,u,A\nu,u,A\nv,v,B\n")
    write("q.csv", 'ref,"x,1",a,b\n=1,p,v,v\n')


def python(program, **more):
    command = [sys.executable, "-W", "error", "-c", program]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **more)


def test_a_model_is_trained_used_saved_and_updated(cli):
    model = mrclassify.nb_train(Path("t.csv"))
    table = mrclassify.nb_predict(["q.csv"], model=pickle.loads(pickle.dumps(model)), id=["ref", "x,1"], proba=True)
    model.save(Path("m.json.gz"))
    twice = mrclassify.nb_train("t.csv", update=model)

    assert (model.target, model.labels, model.attributes, model.alpha) == ("label", ("A", "B"), ("a", "b"), 1)
    # B: 1/4 x (2/3)^2 against A: 3/4 x (1/5)^2.
    shares = {"probability": 0.787402, "p(A)": 0.212598, "p(B)": 0.787402}
    assert table.to_pylist() == [{"ref": "=1", "x,1": "p", "prediction": "B", **shares}]
    assert model.show() == cli("nb-show m.json.gz")
    assert twice.json.decode() == cli("nb-train t.csv --update m.json.gz")


@pytest.mark.parametrize(
    ("function", "keywords", "options"),
    [
        ("nb_evaluate", {"alpha": np.array([0.5, 2]), "folds": 3, "runner": "inline"}, "--alpha 0.5,2 --folds 3"),
        ("knn_evaluate", {"k": range(1, 4), "test": [PENGUINS], "num_cores": 2}, f"-k 1-3 --test {PENGUINS}"),
        ("inspect", {"ignore": "island,sex", "missing": [-999, 2007]}, "--ignore island,sex --missing -999,2007"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*exact copy in training")
def test_a_function_returns_what_its_command_prints_as_json(cli, function, keywords, options):
    returned = getattr(mrclassify, function)(PENGUINS, target="species", output="out.json", **keywords)

    assert returned == cli.json(f"{function.replace('_', '-')} {PENGUINS} --target species {options}")
    assert returned == json.loads(Path("out.json").read_text())


def test_predictions_that_go_to_an_output_are_not_returned():
    assert mrclassify.knn_predict("t.csv", queries="q.csv", k=1, output="out/", output_format="parquet") is None

    assert pd.read_parquet("out").prediction.tolist() == ["B"]


def test_false_turns_a_guess_off_and_a_name_may_start_with_a_dash():
    Path("t.csv").rename("-t.csv")

    assert mrclassify.nb_train(Path().glob("-*.csv"), header=False, target=3).labels == ("A", "B", "label")


@pytest.mark.parametrize(
    ("train", "keywords", "words"),
    [
        ("t.csv", {"target": "species"}, "species"),
        ("nowhere.csv", {}, "nowhere.csv"),
        ("t.csv", {"k": 0}, "'0' is not a whole number"),
        ("t.csv", {"k": True}, "k cannot be True"),
        ("t.csv", {"metric": "taxi"}, "taxi"),
        ("t.csv", {"proba": "no"}, "True or False"),
        ("t.csv", {"traget": "y"}, "did you mean target"),
        ("t.csv", {"jobconf": ["a=b"]}, "takes a dict"),
        ("t.csv", {"help": True}, "no keyword 'help'"),
        ("t.csv", {"output": "t.csv"}, "is an input too"),
        ("t.csv", {"output_format": "jsonl"}, "needs an output"),
        ("t.csv", {"local_tmp_dir": Path("nowhere")}, "nowhere"),
        ("t.csv", {"id": object()}, "id cannot be"),
        ("t.csv", {"local_tmp_dir": ["a"]}, "takes one value"),
        ("t.csv", {"output": ""}, "output cannot be ''"),
        ("t.csv", {"output": "-", "output_format": "csv"}, "output cannot be '-'"),
        (io.StringIO("t.csv"), {}, "not an open file"),
        ([], {}, "train names no files"),
        (pd.DataFrame({"t.csv": [1]}), {}, "mrclassify.estimators"),
    ],
)
def test_a_mistake_raises_user_error(train, keywords, words):
    with pytest.raises(UserError, match=words):
        mrclassify.knn_predict(train, queries="q.csv", **{"k": 1} | keywords)


def test_warnings_name_the_caller_and_notes_are_logged(caplog, capfdbinary):
    write("t.csv", "colour,label\nRed,A\nRed,A\nBlue,B\nBlue,B\n")
    write("q.csv", "colour\nred\nBlue\n")

    with pytest.warns(mrclassify.DataWarning) as caught, caplog.at_level(logging.INFO, "mrclassify"):
        mrclassify.knn_predict("t.csv", queries="q.csv", k=1)

    assert {warning.filename for warning in caught} == {__file__}
    assert any('"red"' in str(warning.message) for warning in caught)
    assert "4 rows" in caplog.text
    assert capfdbinary.readouterr() == (b"", b"")


def test_calls_from_several_threads_at_once():
    def accuracy(runner):
        return mrclassify.knn_evaluate("t.csv", k=1, leave_one_out=True, runner=runner, num_cores=2)["best"]["correct"]

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(accuracy, ["local", "inline", "local"])) == [3, 3, 3]


def test_the_caller_is_never_forked_and_imports_nothing_heavy():
    done = python(
        "import os, signal, sys\n"
        "os.register_at_fork(before=lambda: print('forked'))\n"
        "signal.signal = os.chdir = None\n"
        "import mrclassify\n"
        "model = mrclassify.nb_train('t.csv', target='label', num_cores=2)\n"
        "print(model.labels, {'numpy', 'pyarrow', 'mrjob'} & set(sys.modules))"
    )

    assert (done.stdout, done.stderr) == ("('A', 'B') set()\n", "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_work_stops_and_clears_up_when_the_caller_is_stopped(number):
    Path("tmp").mkdir()
    cells = np.random.default_rng(0).integers(0, 10, (40_000, 60))
    write("noise.csv", cells.tolist())
    call = "knn_predict('noise.csv', queries='noise.csv', metric='manhattan', local_tmp_dir='tmp', output='out')"
    caller = subprocess.Popen([sys.executable, "-c", f"import mrclassify; mrclassify.{call}"], stderr=subprocess.PIPE)
    while not os.listdir("tmp"):
        assert caller.poll() is None
        time.sleep(0.02)

    caller.send_signal(number)
    caller.communicate()

    deadline = time.monotonic() + 60
    while os.listdir("tmp") and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not os.listdir("tmp")
    assert not Path("out").exists()


def test_an_interrupted_call_warns_of_what_it_could_not_clear():
    write(
        "stubborn.py",
        "import os, signal, time\n"
        "from mrclassify.runtime.stopping import unwinding_on_signals\n"
        "def work(send):\n"
        "    with unwinding_on_signals():\n"
        "        try:\n"
        "            os.kill(os.getppid(), signal.SIGINT)\n"
        "            time.sleep(60)\n"
        "        finally:\n"
        "            send('warning', 'caf\\xe9\\\\n\\n\\nmay still be running')\n",
    )

    done = python(
        "import signal, warnings\n"
        "from mrclassify import process\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "with warnings.catch_warnings(record=True, action='always') as caught:\n"
        "    try: process.call('stubborn', 'work', [], depth=0)\n"
        "    except KeyboardInterrupt: print(ascii([str(warning.message) for warning in caught]))"
    )

    assert (done.stdout, done.stderr) == (ascii(["café\\n\n\nmay still be running"]) + "\n", "")


def test_a_table_may_be_the_callers_standard_input():
    program = "import mrclassify; print(mrclassify.nb_train('/dev/stdin', target='label').labels)"

    assert python(program, input=Path("t.csv").read_text()).stdout == "('A', 'B')\n"


@pytest.mark.parametrize("path", ["", "-"])
def test_a_model_is_not_saved_to_nowhere(path):
    with pytest.raises(UserError, match="name a file"):
        mrclassify.NaiveBayesModel("label", (), (), 1, b"{}").save(path)


def test_bytes_may_name_a_file_to_save_but_are_not_a_model():
    model = mrclassify.nb_train("t.csv")
    model.save(b"m.json")

    assert Path("m.json").read_bytes() == model.json
    with pytest.raises(UserError, match=r"not bytes$"):
        mrclassify.nb_predict("q.csv", model=model.json)


def test_the_callers_files_hide_no_module_from_the_launcher(monkeypatch):
    for name in ("random", "json", "numpy", "mrclassify"):
        write(f"{name}.py", "raise SystemExit('imported')")
    monkeypatch.setattr(sys, "path", ["", os.getcwd(), *sys.path])

    assert mrclassify.nb_train("t.csv").labels == ("A", "B")


def test_a_caller_may_have_closed_its_standard_streams():
    done = python("import os, mrclassify as m; os.close(0); os.close(2); print(m.nb_train('t.csv', target=3).labels)")

    assert done.stdout == "('A', 'B')\n"


def test_a_low_accuracy_comes_with_its_report():
    with pytest.raises(mrclassify.LowAccuracyError, match=r"0\.75, is below") as caught:
        mrclassify.knn_evaluate("t.csv", k=1, leave_one_out=True, fail_under=0.9)

    assert caught.value.report["best"]["correct"] == 3


@pytest.mark.parametrize("verbose", [True, False])
def test_verbose_logs_what_mrjob_does_and_a_variable_may_be_a_number(caplog, verbose):
    with caplog.at_level(logging.INFO, "mrclassify"):
        mrclassify.nb_train("t.csv", runner="inline", verbose=verbose, cmdenv={"A": 1})

    assert ("Running step 1" in caplog.text) == verbose


def test_every_table_option_is_a_keyword():
    add_options(parser := ArgumentParser(add_help=False))
    names = {action.option_strings[0][2:].replace("-", "_") for action in parser._actions}

    assert names - {"no_header"} <= Keywords.__annotations__.keys()


@pytest.mark.parametrize("command", FUNCTIONS)
def test_a_signature_lists_its_commands_options_and_defaults(command):
    module, name, _ = COMMANDS[command]
    job = getattr(import_module(f"mrclassify.jobs.{module}"), name)([])
    own = {action.dest for action in job.arg_parser._actions if action not in job.mrjob_actions}
    parameters = inspect.signature(getattr(mrclassify, command.replace("-", "_"))).parameters

    for option in own - {"json", "quiet", "verbose", "refused"}:
        default, expected = parameters["id" if option == "ids" else option].default, getattr(job.options, option)
        assert default in (None, inspect.Parameter.empty) or expected in (default, [default])

"""The jobs as an mrjob user meets them."""

import io
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import grimp
import pytest
from mrjob.protocol import ReprProtocol
from mrjob.step import MRStep

from mrclassify import UserError
from mrclassify.cli import COMMANDS
from mrclassify.jobs.knn_predict import KNNPredict
from mrclassify.jobs.nb_train import NBTrain
from mrclassify.runtime import steps
from mrclassify.runtime.protocol import RecordProtocol
from mrclassify.summaries.unseen import UNSEEN
from tests.commands import ROOT, write

pytestmark = pytest.mark.filterwarnings("ignore:took .* as the target")

TABLE = "plan,label\ngold,A\ngold,A\nbasic,A\nbasic,B\nbasic,B\ngold,A\n"
CELLS = {
    ("A", 0, "basic"): [1, 2 / 6],
    ("A", 0, "gold"): [3, 4 / 6],
    ("B", 0, "basic"): [2, 3 / 4],
    ("B", 0, "gold"): [0, 1 / 4],
}


@pytest.fixture(autouse=True)
def table(cli):
    write("t.csv", TABLE)


def output_of(job):
    with job.make_runner() as runner:
        runner.run()
        return {tuple(key): pytest.approx(list(value)) for key, value in job.parse_output(runner.cat_output())}


@pytest.mark.parametrize("runner", ["inline", "local", "local --stock"])
def test_nb_train_runs_by_mrjobs_idiom(runner):
    assert output_of(NBTrain(["t.csv", "-r", *runner.split()])) == CELLS


def test_nb_train_reads_a_sandboxs_input():
    assert output_of(NBTrain(["--no-conf", "-"]).sandbox(stdin=io.BytesIO(TABLE.encode()))) == CELLS


def test_a_gaussian_attribute_gives_its_count_mean_and_deviation():
    write("t.csv", "x,label\n1.5,A\n3.5,A\n7.5,B\n")

    assert output_of(NBTrain(["t.csv", "--numeric-model", "gaussian"])) == {
        ("A", 0): [2, 2.5, 1],
        ("B", 0): [1, 7.5, 0],
    }


def test_a_subclass_may_add_options_and_choose_the_output_protocol():
    class Mine(NBTrain):
        OUTPUT_PROTOCOL = ReprProtocol

        def configure_args(self):
            super().configure_args()
            self.add_passthru_arg("--colour")

    with (job := Mine(["t.csv", "--colour", "red"])).make_runner() as runner:
        runner.run()
        assert b"('B', 0, 'gold')\t(0, 0.25)\n" in list(runner.cat_output())
    assert job.options.colour == "red"


@pytest.mark.parametrize("name", ["mapper", "reducer", "combiner", "mapper_init", "steps", "INPUT_PROTOCOL", "FILES"])
@pytest.mark.parametrize("command", [NBTrain, KNNPredict])
def test_an_override_that_would_not_run_is_refused(command, name):
    mixin = type("Mixin", (), {name: lambda *_: []})

    for bases in [(mixin, command), (command, mixin)]:
        with pytest.raises(UserError, match=f"Mixin overrides {name}"):
            type("Mine", bases, {})(["t.csv"])


def test_a_mapper_added_to_a_command_itself_is_refused(monkeypatch):
    monkeypatch.setattr(NBTrain, "mapper", lambda *_: [])

    with pytest.raises(UserError, match="NBTrain overrides mapper"):
        NBTrain(["t.csv"])


def test_a_command_prints_its_steps_but_has_no_mapper_to_set_or_run():
    job = NBTrain([])

    assert "NBCount.reducer" in str([step["reducer"] for step in job.steps()])
    assert "MRStep" in str(job.steps())
    with pytest.raises(UserError, match="sets the job's mapper"):
        job.mapper = print
    with pytest.raises(UserError, match="use its module"):
        job.map_pairs([(None, "gold,A")])


def test_other_stages_are_refused_unless_a_new_launch_runs_them():
    with pytest.raises(UserError, match="Mine overrides STAGES"):
        type("Mine", (NBTrain,), {"STAGES": ()})(["t.csv"])

    assert type("Mine", (NBTrain,), {"STAGES": (), "launch": print})(["t.csv"]).steps() == []


def test_make_runner_refuses_an_override_that_its_new_process_would_lose():
    class Mine(NBTrain):
        def launch(self):
            raise AssertionError

    with pytest.raises(UserError, match="Mine overrides launch"):
        Mine(["t.csv"]).make_runner()


@pytest.mark.parametrize("command", ["nb-predict", "nb-evaluate", "knn-predict", "knn-evaluate"])
def test_any_other_command_lists_its_steps_and_points_to_its_function(command):
    module, name, _ = COMMANDS[command]
    job = getattr(import_module(f"mrclassify.jobs.{module}"), name)(["t.csv"])

    assert {type(step) for step in job.steps()} == {MRStep}
    assert job.STAGES[0].__name__ in repr(job.steps()[0]["mapper"])
    with pytest.raises(UserError, match=f"mrclassify.{module}"):
        job.make_runner()


@pytest.mark.parametrize("line", ["nb_train.py t.csv", "nb_evaluate.py t.csv --folds 2"])
def test_a_file_in_jobs_runs_as_a_script_on_mrjobs_own_runner(cli, line):
    script, *arguments = line.split()

    printed = subprocess.check_output([sys.executable, ROOT / "jobs" / script, *arguments, "-r", "inline"], text=True)

    assert printed == cli(line.replace("_", "-").replace(".py", ""))


def test_an_edited_copy_of_a_job_is_used_or_refused():
    text = (ROOT / "jobs" / "nb_train.py").read_text()
    Path("nb_train.py").write_text(text.replace("yield from count(", "raise UserError('edited'); yield from count("))

    def message(runner):
        return subprocess.run([sys.executable, "nb_train.py", "t.csv", "-r", runner], capture_output=True).stderr

    assert b"edited" in message("local")
    assert b"differs from the installed" in message("inline")


@pytest.mark.parametrize(
    "line",
    [
        "nb-predict t.csv --model m -o parts/",
        "nb-evaluate t.csv --folds 2",
        "nb-evaluate t.csv --test t.csv",
        "knn-predict t.csv --queries t.csv --route ship",
        "knn-evaluate t.csv --folds 2 --shard-rows 2",
        "knn-evaluate t.csv --group plan",
    ],
)
def test_every_stage_has_an_answer_for_a_task_with_no_rows(cli, monkeypatch, line):
    write("t.csv", "x,plan,label\n" + "".join(f"{n % 5}.5,p{n % 7},{'AB'[n % 2]}\n" for n in range(12)))
    cli("nb-train t.csv -o m")
    run_mapper, answers = steps.run_mapper, []

    def also_on_nothing(stage, records):
        answers.append([key for key, _ in run_mapper(stage, []) if key != UNSEEN])
        return run_mapper(stage, records)

    monkeypatch.setattr(steps, "run_mapper", also_on_nothing)
    cli(line)

    assert answers
    assert not any(answers)


def test_the_protocol_reads_what_it_writes():
    line = RecordProtocol().write("key", {"a": (1, "\t\n")})

    assert b"\n" not in line
    assert RecordProtocol().read(line) == ("key", {"a": (1, "\t\n")})


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("mrclassify", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}

    assert "mrclassify.jobs.nb_train" in TopologicalSorter(imports).static_order()  # which raises on a circle

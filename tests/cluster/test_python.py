"""Python programs that run their jobs on Hadoop."""

from mrclassify.jobs.nb_train import NBTrain
from tests.cluster.tables import OPTIONS, rows


def test_training_by_mrjobs_idiom_gives_the_local_tables(local, remote):
    def tables(*arguments):
        job = NBTrain([*arguments, *OPTIONS])
        with job.make_runner() as runner:
            runner.run()
            return {tuple(key): value for key, value in job.parse_output(runner.cat_output())}

    there = tables(f"{remote}/train.csv", "-r", "hadoop", "--num-cores", "2")

    assert there == tables(str(local / "train.csv"), "-r", "inline")
    assert there["Ärger", 2, "red"][0] == sum(row[3:] == ["red", "Ärger"] for row in rows(600, 7))

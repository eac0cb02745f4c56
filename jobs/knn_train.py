"""The knn-train command: survey a table, then store its rows by regions. knn_regions.py has the jobs."""

from dataclasses import replace

from mrclassify import options
from mrclassify.errors import UserError
from mrclassify.jobs.knn_learning import learn
from mrclassify.jobs.knn_planning import LEARNING
from mrclassify.jobs.knn_regions import KNNStore, store_rows
from mrclassify.jobs.knn_stages import KNNSurvey
from mrclassify.knn.plan import check_k
from mrclassify.runtime.command import Command
from mrclassify.runtime.runner import Built
from mrclassify.stored.shards import Folder
from mrclassify.stored.table import StoredTable

SHARDS_IN_MEMORY = 4  # stored shards are smaller than a join's, so that a few queries read less


class KNNTrain(Command):
    """Store a labelled table, so that knn-predict --model reads only what it needs.

    example: mrclassify knn-train train.csv --target species -o stored/
    """

    COMMAND = "knn-train"
    ARGUMENTS = "TRAIN... -o FOLDER/"
    OPTIONS = (options.K, *LEARNING, options.TABLE)
    STAGES = (KNNSurvey, KNNStore)
    FORMATS = ("json",)
    WRITES_PARTS = True

    def launch(self) -> None:
        if not self.files.into_folder:
            name = self.options.output or "stored"
            raise UserError(f"knn-train writes a folder; name a new one, with a slash at its end: -o {name}/")
        learnt, rows = learn(self)
        check_k(self.options.k or 1, learnt.largest_k)
        shard_rows = self.options.shard_rows or max(learnt.settings.shard_rows // SHARDS_IN_MEMORY, 1)
        learnt = replace(learnt, settings=replace(learnt.settings, shard_rows=shard_rows))

        def write(folder: Folder) -> Built:
            plan = learnt.plan(named=bool(learnt.schema.ids))
            atlas, shards = store_rows(self.runner, rows.rows, learnt.schema, rows.whole, rows.sample, plan, folder)
            return shards, StoredTable(learnt, atlas, shards).files()

        self.runner.build(self.options.output, write)


if __name__ == "__main__":
    KNNTrain.run()

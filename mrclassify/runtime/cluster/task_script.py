"""The script that mrjob starts for every task. It loads the stage from one shipped file, and runs its job's step."""

from functools import cached_property
from pathlib import Path

from mrjob.job import MRJob

from mrclassify import codec
from mrclassify.runtime.cluster import streaming
from mrclassify.runtime.cluster.streaming import Orders


class TaskScript(MRJob):
    def configure_args(self) -> None:
        super().configure_args()
        self.add_file_arg("--orders")

    @cached_property
    def orders(self) -> Orders:
        return codec.loads(Path(self.options.orders).read_bytes())

    def run_mapper(self, step_num: int = 0) -> None:
        with streaming.reporting(self.set_status, self.orders.stage.title):
            streaming.map_task(self.orders, step_num, self.stdin, self.stdout)

    def run_reducer(self, step_num: int = 0) -> None:
        with streaming.reporting(self.set_status, self.orders.stage.title):
            streaming.reduce_task(self.orders, step_num, self.stdin, self.stdout)


if __name__ == "__main__":
    TaskScript.run()

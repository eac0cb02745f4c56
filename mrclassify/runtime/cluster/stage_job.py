"""The MRJob that mrjob runs for one stage."""

from functools import cached_property
from pathlib import Path

from mrjob.job import MRJob
from mrjob.step import MRStep

from mrclassify import codec
from mrclassify.runtime.cluster import streaming
from mrclassify.runtime.cluster.streaming import Orders


class StageJob(MRJob):
    def configure_args(self) -> None:
        super().configure_args()
        self.add_file_arg("--orders")

    @cached_property
    def orders(self) -> Orders:
        return codec.loads(Path(self.options.orders).read_bytes())

    def steps(self) -> list[MRStep]:
        # These only declare the steps: run_mapper and run_reducer work on blocks, where mrjob would go by line.
        count = len(self.orders.stage.reducers)
        first = MRStep(mapper=self.mapper, reducer=self.reducer) if count else MRStep(mapper=self.mapper)
        return [first, *(MRStep(reducer=self.reducer) for _ in range(count - 1))]

    def run_mapper(self, step_num: int = 0) -> None:
        with streaming.reporting(self.set_status, self.orders.stage.title):
            streaming.map_task(self.orders, step_num, self.stdin, self.stdout)

    def run_reducer(self, step_num: int = 0) -> None:
        with streaming.reporting(self.set_status, self.orders.stage.title):
            streaming.reduce_task(self.orders, step_num, self.stdin, self.stdout)


if __name__ == "__main__":
    StageJob.run()

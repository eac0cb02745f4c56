"""Running stages through mrjob's own runners. As it stands this serves `-r inline` and `-r local --stock`."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from mrjob.step import StepFailedException

from mrclassify import codec
from mrclassify.errors import UserError
from mrclassify.runtime.local import fetched
from mrclassify.runtime.runner import Runner, relocated, result_of
from mrclassify.runtime.spool import Spool
from mrclassify.runtime.stage import Held, Result, Stage
from mrclassify.runtime.streaming import Orders
from mrclassify.table.plan import Table, TableFile
from mrclassify.table.source import decompressed


class StockRunner(Runner):
    @property
    def workers(self) -> int:
        return self.option("num_cores") or os.cpu_count() or 1

    def run(self, stage: Stage) -> Result:
        folder = self.hold(stage).folder
        return result_of(Spool.write(codec.from_lines(self._lines(folder)), self.new_path()))

    def hold(self, stage: Stage) -> Held:
        folder = self.new_path()
        inputs = [file.uri for table in stage.tables for file in table.files]
        if isinstance(stage.rows, Held):
            inputs.append(stage.rows.folder)
        if not inputs:
            folder.mkdir()
            return Held(str(folder))
        shipped = [file.uri for file in stage.shipped.files] if stage.shipped else []
        orders = self.new_path(".orders")
        orders.write_bytes(codec.dumps(Orders(stage, tuple(map(os.path.basename, shipped)))))
        job = self.job.for_orders(orders)
        job.options.args = list(dict.fromkeys(inputs))
        job.options.output_dir = str(folder)
        job.options.local_tmp_dir = str(self.folder)
        job.options.upload_files = [*(job.options.upload_files or []), *shipped]
        job.options.bootstrap_mrjob = False
        try:
            with job.make_runner() as runner:
                runner.run()
        except StepFailedException as error:
            raise UserError(f"{stage.title} failed: {error}") from error
        return Held(str(folder))

    def splittable(self, table: Table) -> Table:
        table = super().splittable(fetched(table, self))
        return relocated(table, [self._plain_copy(file) for file in table.files])

    def _plain_copy(self, file: TableFile) -> str:
        """mrjob takes a name for a glob, and reads only the first member of a compressed file."""
        path = self.new_path()
        if file.compressed:
            with open(file.uri, "rb") as raw, closing(decompressed(raw, file.name)) as text, path.open("xb") as copy:
                shutil.copyfileobj(text, copy, 1 << 20)
        else:
            path.symlink_to(file.uri)
        return str(path)

    def _lines(self, folder: str) -> Iterator[bytes]:
        for part in sorted(Path(folder).glob("part-*")):
            with part.open("rb") as lines:
                yield from lines

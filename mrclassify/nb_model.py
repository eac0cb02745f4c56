"""The model that `nb_train` returns."""

import os
from dataclasses import dataclass, field

from mrclassify import process
from mrclassify.keywords import FilePath


@dataclass(frozen=True)
class NaiveBayesModel:
    """A trained model, for `nb_predict(model=...)` and `nb_train(update=...)`. It can be pickled."""

    target: str
    labels: tuple[str, ...]
    attributes: tuple[str, ...]
    alpha: float
    json: bytes = field(repr=False)  # the content of its model file

    def save(self, path: FilePath) -> None:
        """Write the file that `nb-train -o path` writes."""
        process.call("mrclassify.jobs.nb_train", "NBTrain.run_save", [os.fsdecode(path), self.json])

    def show(self) -> str:
        """The priors and tables, as `nb-show` prints them."""
        return process.call("mrclassify.jobs.nb_show", "NBShow.run_function", [["-"], {}, self.json])

"""The measures by which settings can be compared."""

from mrclassify.frozen import frozen


@frozen
class Measure:
    key: str  # in JSON, and the property of a Scorecard
    name: str  # in prose
    heading: str  # of a column
    is_percent: bool = True
    is_loss: bool = False  # lower is better, and it may pass 1

    @property
    def option(self) -> str:
        return self.key.replace("_", "-")


ACCURACY = Measure("accuracy", "accuracy", "accuracy")
MEASURES = {
    measure.option: measure
    for measure in (
        ACCURACY,
        Measure("balanced_accuracy", "balanced accuracy", "balanced"),
        Measure("macro_f1", "macro F1", "macro F1"),
        Measure("auc", "AUC", "AUC", is_percent=False),
        Measure("average_precision", "average precision", "avg precision", is_percent=False),
        Measure("log_loss", "log loss", "log loss", is_percent=False, is_loss=True),
    )
}

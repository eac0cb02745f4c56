"""The code that tasks run, zipped from the launcher's own copy, so that the two always match."""

import os
from argparse import ArgumentParser
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import mrclassify
from mrclassify.report.terminal import exit_on_fault

# Plain Python, which runs from a zip. mrjob 0.7.4 imports the last two, which a node's newer Python may have dropped.
LIBRARIES = ("mrjob", "threadpoolctl", "distutils", "pipes")


def zip_code(path: Path) -> None:
    # PathFinder passes over the stand-in for distutils that setuptools installs, which cannot leave setuptools.
    origins = [spec.origin for spec in map(PathFinder.find_spec, LIBRARIES) if spec and spec.origin]
    with ZipFile(path, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for origin in map(Path, [mrclassify.__file__, *origins]):
            top = origin.parent if origin.name == "__init__.py" else origin
            for module in _modules(top):
                archive.write(module, module.relative_to(top.parent))


def _modules(top: Path) -> Iterator[Path]:
    if top.is_file():
        yield top
    for folder, subfolders, names in os.walk(top, followlinks=True):  # in a checkout, jobs/ and the like are links
        subfolders[:] = set(subfolders) - {"examples", "tests"}
        yield from (Path(folder, name) for name in names if name.endswith(".py"))


if __name__ == "__main__":
    with exit_on_fault():
        parser = ArgumentParser(description=__doc__)
        parser.add_argument("zip", type=Path, help="the file to write")
        zip_code(parser.parse_args().zip)

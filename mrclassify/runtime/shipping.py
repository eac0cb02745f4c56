"""The code that tasks run, zipped from the launcher's own copy, so that the two always match."""

import os
from argparse import ArgumentParser
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import cache_from_source
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from mrclassify.report.terminal import exit_on_fault

# Plain Python, which runs from a zip. mrjob 0.7.4 imports distutils and pipes, which Python no longer has.
LIBRARIES = ("mrjob", "rich", "threadpoolctl", "distutils", "pipes")


def zip_code(path: Path) -> None:
    # PathFinder passes over the stand-in for distutils that setuptools installs, which cannot leave setuptools.
    origins = [spec.origin for spec in map(PathFinder.find_spec, LIBRARIES) if spec and spec.origin]
    with ZipFile(path, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for origin in map(Path, [str(Path(__file__).parents[1] / "__init__.py"), *origins]):
            top = origin.parent if origin.name == "__init__.py" else origin
            for module in _modules(top):
                archive.write(module, name := module.relative_to(top.parent))
                # Python cannot cache into a zip. It ignores bytecode that is stale, or another version's.
                if os.path.exists(bytecode := cache_from_source(module)):
                    archive.write(bytecode, name.with_suffix(".pyc"))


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

"""Running mrclassify and Hadoop as a user would."""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

MRCLASSIFY = [sys.executable, "-m", "mrclassify"]
ON_HADOOP = ["-r", "hadoop", "--num-cores", "2"]
DOCS = Path(__file__).parents[2] / "docs"


class Step(NamedTuple):
    job: str
    maps: int
    reduces: int
    shuffled: int


class Ran(NamedTuple):
    stdout: bytes
    stderr: str

    @property
    def steps(self):
        found = re.findall(r"(job_\w+), (\d+) map and (\d+) reduce tasks, ([\d,]+) bytes shuffled", self.stderr)
        return [Step(job, *(int(number.replace(",", "")) for number in numbers)) for job, *numbers in found]

    @property
    def summary(self):
        """What was said of the data, without the lines about steps."""
        return [line for line in self.stderr.splitlines() if "bytes shuffled" not in line]


def mrclassify(*arguments, status=0, **options):
    result = subprocess.run([*MRCLASSIFY, *map(str, arguments)], capture_output=True, timeout=600, **options)
    assert result.returncode == status, result.stderr.decode()
    assert b"Traceback" not in result.stderr
    return Ran(result.stdout, result.stderr.decode())


def hadoop_fs(*arguments):
    result = subprocess.run(["hadoop", "fs", *arguments], capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def shell_blocks(page, heading=""):
    """The `sh` blocks of a page of the manual, or of one of its sections."""
    text = (DOCS / page).read_text()
    if heading:
        text = text.partition(f"# {heading}\n")[2].partition("\n#")[0]
    blocks = re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert blocks
    return blocks


def shell(script):
    tools = Path(sys.executable).parent
    result = subprocess.run(["bash", "-euo", "pipefail", "-c", f'PATH="{tools}:$PATH"\n{script}'], capture_output=True)
    assert result.returncode == 0, result.stderr.decode()

"""Running mrclassify and Hadoop as a user would."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

MRCLASSIFY = [sys.executable, "-m", "mrclassify"]
ON_HADOOP = ["-r", "hadoop", "--num-cores", "2"]
ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"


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


@contextmanager
def launched(*arguments, **options):
    """A command that runs while the test acts on it, in a process group of its own, as in a terminal."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*MRCLASSIFY, *map(str, arguments)], process_group=0, **pipes, **options) as launcher:
        try:
            yield launcher
        finally:
            launcher.terminate()


def node_python(script):
    """Options that start each task through a shell script of ours, which ends by running Python."""
    Path("python.sh").write_text(f'{script}\nexec python3 "$@"\n')
    return ["--files", "python.sh", "--python-bin", "sh python.sh"]


def launcher_hadoop(script):
    """Options that start each of the launcher's `hadoop` commands through a shell script of ours."""
    Path("hadoop.sh").write_text(f'{script}\nexec hadoop "$@"\n')
    return ["--hadoop-bin", "bash hadoop.sh"]


def eventually(is_so):
    deadline = time.monotonic() + 180
    while not (so := is_so()) and time.monotonic() < deadline:
        time.sleep(0.5)
    return so


def final_state(job):
    """UNDEFINED while a job runs; then SUCCEEDED, FAILED or KILLED."""
    status = subprocess.check_output(["yarn", "application", "-status", job.replace("job", "application")], text=True)
    return re.search(r"Final-State : (\w+)", status)[1]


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

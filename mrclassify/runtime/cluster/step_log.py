"""Parsing what Hadoop's client logs as a step runs."""

import re
from collections import Counter
from dataclasses import dataclass, field

COMPLAINT = re.compile(r"(?:^Error|^Exception in thread \S+|ERROR \S+|Container \[pid=\S+ is):? (.+)")
# What a complaint most often means.
LIKELY_CAUSES = {
    "subprocess failed|Error in configuring object|Broken pipe|Stream closed": (
        "Each node needs Python 3.15 or later with NumPy, PyArrow and SciPy; --python-bin names it."
    ),
    "beyond the '(?:VIRTUAL|PHYSICAL)' memory limit|beyond (?:virtual|physical) memory limits": (
        "Give tasks more memory with -D mapreduce.map.memory.mb=N -D mapreduce.reduce.memory.mb=N."
    ),
    "end of input stream|gzip|ZipException|crc error": "A compressed input may be cut short or damaged.",
}


@dataclass
class StepLog:
    job_id: str = ""
    has_ended: bool = False
    progress: int = 0  # the mappers' percentage plus the reducers'
    complaint: str = ""  # the first
    counters: Counter[str] = field(default_factory=Counter)

    def note(self, line: str) -> None:
        if match := re.search(r"job: (job_\d+_\d+)", line):
            self.job_id = match[1]
        elif match := re.search(r"Job job_\w+ (?:completed successfully|failed with state \w+ due to:(.*))", line):
            self.has_ended = True
            self.complaint = self.complaint or (match[1] or "").strip()
        elif "Cleaning up the staging area" in line:  # YARN refused the job, so it has no process and no logs
            self.job_id = ""
        elif match := re.search(r" map (\d+)% reduce (\d+)%", line):
            self.progress = int(match[1]) + int(match[2])
        elif match := re.fullmatch(r"\t+(.+)=(\d+)", line):
            self.counters[match[1]] = int(match[2])
        elif match := COMPLAINT.search(line):
            self.complaint = self.complaint or match[1]

    @property
    def summary(self) -> str:
        tasks = f"{self.counters['Launched map tasks']} map and {self.counters['Launched reduce tasks']} reduce tasks"
        return f"{self.job_id}, {tasks}, {self.counters['Reduce shuffle bytes']:,} bytes shuffled"

    @property
    def failure(self) -> str:
        lines = [self.complaint or "run again with -v to see its log"]
        lines += [cause for signs, cause in LIKELY_CAUSES.items() if re.search(signs, self.complaint)]
        if self.job_id:
            application = self.job_id.replace("job", "application")
            lines.append(f"For the tasks' logs, run: yarn logs -applicationId {application}")
        return "\n".join(lines)

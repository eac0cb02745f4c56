"""Compiling a kernel once for each machine, and loading it when there is enough work for it.

Numba's own cache takes 0.35 s to open, which is as long as the parser takes for 300 MB. So we store the machine
code ourselves, and load it with llvmlite alone, in 0.02 s.
"""

import ctypes
import hashlib
import importlib
import logging
import os
import pkgutil
import stat
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, get_args

import numpy as np
lazy import numba
lazy from llvmlite import binding

from mrclassify.frozen import frozen

SHARED_FOLDER = "/tmp"  # not TMPDIR, which Hadoop makes anew for each task


@frozen
class Program:
    """A module whose ENTRIES Numba compiles, and the sizes of work from which that pays."""

    module: str
    load_from: float  # from here on, the kernel saves more time than loading it takes
    compile_from: float  # compiling takes over a second, which later runs repay
    unstored_from: float  # and from here on, this run does
    other_sources: tuple[str, ...] = ()  # the files beside the module that it draws on
    features: tuple[str, ...] = ()  # the processor must have one of these, if there are any


class Kernel:
    """Compiled functions, ready to run."""

    def __init__(self, code: bytes) -> None:
        self._code, llvm = code, _llvm()
        self.engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target())
        self.engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self.engine.finalize_object()

    def __reduce__(self) -> tuple[type[Kernel], tuple[bytes]]:
        return Kernel, (self._code,)

    def call(self, name: str, *arguments: Any) -> int:
        """Pass integers, and contiguous arrays of the types that the function states."""
        function = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * len(arguments))
        values = (each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments)
        return function(self.engine.get_function_address(name))(*values)


class Loader:
    """Keeps count of the work that this process has for a kernel, and gets it as soon as that pays."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.kernel: Kernel | None = None
        self.expected = self.done = 0
        self.possible = sys.byteorder == "little" and sys.maxsize > 1 << 32

    def expect(self, size: int) -> None:
        """Get ready for so much more work, so that forked workers need not each do so."""
        self.expected += size
        self._get(self.expected)

    def kernel_for(self, size: int) -> Kernel | None:
        """Count work that is about to be done. Returns None if it is better done without the kernel."""
        self.done += size
        self._get(self.done)
        return self.kernel

    def _get(self, size: int) -> None:
        if self.kernel is None and self.possible and size >= self.program.load_from:
            try:
                self.kernel = _loaded(self.program, size)
            except Exception as error:  # Numba is absent or broken, or the system forbids compiled code
                logging.getLogger(__name__).debug("doing without %s: %r", self.program.module, error)
                self.possible = False


def _loaded(program: Program, size: int) -> Kernel | None:
    if program.features and not any(_may_have(each) and processor_has(each) for each in program.features):
        raise RuntimeError(f"the processor has none of {program.features}")
    path = cache_path(program)
    code = path and _stored(path)
    if not code and size >= (program.compile_from if path else program.unstored_from):
        code = compiled(program)
        if path:
            _store(code, path)
    return Kernel(code) if code else None


@cache
def _llvm() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.check_jit_execution()
    return binding


def _processor() -> dict[str, str]:
    try:
        features = _llvm().get_host_cpu_features().flatten()
    except RuntimeError:  # some systems do not tell
        features = ""
    return {"cpu": _llvm().get_host_cpu_name(), "features": features}


def _target() -> Any:
    return _llvm().Target.from_triple(_llvm().get_process_triple()).create_target_machine(**_processor(), jit=True)


def _may_have(feature: str) -> bool:
    """Linux can rule a feature out in far less time than llvmlite takes to import."""
    with suppress(OSError), open("/proc/cpuinfo") as lines:
        flags = next((line for line in lines if line.startswith("flags")), "")
        return not flags or feature in flags.replace("_", "").split()
    return True


@cache
def processor_has(feature: str) -> bool:
    return f"+{feature}" in _processor()["features"].split(",")


def compiled(program: Program) -> bytes:
    """Compile the kernel to an object file, which needs nothing of Numba's or Python's."""

    def numba_type(hint: Any) -> Any:
        """Translate `int`, or an NDArray of some type."""
        if hint is int:
            return numba.int64
        item = get_args(hint)[-1]  # the type itself or a dtype of it, by NumPy's version
        return numba.types.CPointer(numba.from_dtype(np.dtype((get_args(item) or [item])[0])))

    kernel = importlib.import_module(program.module)
    module, target = _llvm().parse_assembly(""), _target()
    for entry in kernel.ENTRIES:
        *arguments, result = map(numba_type, entry.__annotations__.values())
        function = numba.cfunc(result(*arguments), error_model="numpy")(entry)
        part = _llvm().parse_assembly(function.inspect_llvm())
        part.get_function(function.native_name).name = entry.__name__
        module.link_in(part)
    # Numba wraps each function in code that reports its exceptions. There are none, so one more pass drops that code.
    passes = _llvm().create_pass_builder(target, _llvm().create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    # Settings such as NUMBA_BOUNDSCHECK may keep it, and LLVM would abort a process that lacks what it calls.
    if needed := [each.name for each in module.functions if each.is_declaration and not each.name.startswith("llvm.")]:
        raise RuntimeError(f"the kernel calls {needed}")
    return target.emit_object(module)


@cache
def cache_path(program: Program) -> Path | None:
    """Choose a file for this kernel on this processor, in a folder that no one else can write to."""
    package, _, module = program.module.rpartition(".")
    sources = [pkgutil.get_data(package, name) for name in (f"{module}.py", *program.other_sources)]
    sources += [pkgutil.get_data(__package__, name) for name in ("machine_code.py", "instructions.py")]
    facts = (sources, _llvm().llvm_version_info, _llvm().get_process_triple(), _processor())
    name = f"kernel-{hashlib.sha256(repr(facts).encode()).hexdigest()[:32]}"
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for folder in filter(
        Path.is_absolute, [Path(home, "mrclassify"), Path(SHARED_FOLDER, f"mrclassify-{os.getuid()}")]
    ):
        with suppress(OSError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            status = folder.lstat()
            private = status.st_uid == os.getuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
            if private and (os.access(folder, os.W_OK) or (folder / name).exists()):
                return folder / name
    return None


def _stored(path: Path) -> bytes | None:
    """Returns None if the file is absent or damaged."""
    with suppress(OSError):
        content = path.read_bytes()
        if content[:32] == hashlib.sha256(content[32:]).digest():
            return content[32:]
    return None


def _store(code: bytes, path: Path) -> None:
    """Write the code after its digest. Other processes see the whole file or none."""
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    with suppress(OSError):
        try:
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

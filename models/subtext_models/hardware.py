"""Opens ONNX Runtime sessions on the right device, with the right number of threads."""

import ctypes
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import onnxruntime
from joblib import cpu_count

from subtext_models.errors import ModelError

Device = Literal["auto", "cpu", "cuda"]
CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"
# The matrices are small: past this, threads spend their time waiting for each other.
MOST_THREADS = 8


@dataclass(frozen=True)
class Hardware:
    device: Device = "auto"
    threads: int | None = None

    def open(self, folder: Path, graph: str) -> onnxruntime.InferenceSession:
        """Open `<graph>.onnx`, or on CUDA its twin without integer operators if it has one."""
        path, twin = folder / f"{graph}.onnx", folder / f"{graph}.cuda.onnx"
        if self.device != "cpu" and (session := self._open_cuda(twin if twin.exists() else path)):
            return session
        if self.device == "cuda":
            raise ModelError(
                "CUDA was asked for but is not usable. It needs an NVIDIA driver and "
                "subtext-bot's `gpu` extra; or set the device to `auto` or `cpu`"
            )
        return onnxruntime.InferenceSession(path, self._options(), providers=[CPU])

    def open_in_lanes(self, folder: Path, graph: str) -> tuple[onnxruntime.InferenceSession, int]:
        """A session, and how many threads should call it at once.

        Two cores get further with half of the rows each than by sharing every small operator.
        More lanes would each stream all the weights for too few rows.
        """
        if self._threads() != 2:
            return self.open(folder, graph), 1
        session = replace(self, threads=1).open(folder, graph)
        return session, 1 if CUDA in session.get_providers() else 2

    def _threads(self) -> int:
        # joblib's count honours container quotas and affinity; ONNX Runtime's own does not.
        return self.threads or min(cpu_count(), MOST_THREADS)

    def _open_cuda(self, path: Path) -> onnxruntime.InferenceSession | None:
        if CUDA not in onnxruntime.get_available_providers() or not _has_nvidia_driver():
            return None
        onnxruntime.preload_dlls()
        session = onnxruntime.InferenceSession(path, self._options(), providers=[CUDA, CPU])
        # ONNX Runtime falls back to the CPU with only a warning.
        return session if CUDA in session.get_providers() else None

    def _options(self) -> onnxruntime.SessionOptions:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads()
        options.log_severity_level = 3
        # Shapes change on every call, so remembered allocation patterns only pile up.
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return options


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True

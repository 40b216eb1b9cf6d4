"""Moves loaded weights onto huge pages, where Linux does that only on request.

Every step streams all the weights through the processor, and with small pages a tenth of its
time goes on translating addresses. ONNX Runtime has no setting for this and does not tell where
it keeps them, so the request covers the process's large blocks that are already in use.
"""

import ctypes
import re
from pathlib import Path

MAPS = Path("/proc/self/smaps")
PRIVATE_BLOCK = re.compile(
    rb"^(\w+)-(\w+) rw-p 0+ 00:00 0 +(?:\[heap\])?\n.*?^Rss: +(\d+) kB", re.MULTILINE | re.DOTALL
)
MADV_COLLAPSE = 25  # Kernels before 6.1 refuse it, and nothing changes.
HUGE_PAGE = 2 << 20
# Collapsing makes a whole block resident, so a sparse one would waste memory.
DENSE = 0.8


def use_huge_pages() -> None:
    if not MAPS.exists():
        return
    madvise = ctypes.CDLL(None).madvise
    madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
    for first, last, kilobytes in PRIVATE_BLOCK.findall(MAPS.read_bytes()):
        start, size = int(first, 16), int(last, 16) - int(first, 16)
        if size > HUGE_PAGE and 1024 * int(kilobytes) >= DENSE * size:
            madvise(start, size, MADV_COLLAPSE)

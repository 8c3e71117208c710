"""Settings of glibc's allocator that suit a step which frees and allocates the same again."""

import ctypes
import mmap
import platform

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3
_MADV_HUGEPAGE = 14
_BLOCK = 31 << 20  # just small enough to come from a heap
_BLOCKS = 6


def keep_freed_memory() -> None:
    """glibc hands freed tensors back to the system, and each step then faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(_M_TOP_PAD, 1 << 26)  # a whole heap of a thread's, or it would be unmapped
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 25)


def ask_for_huge_pages() -> None:
    """For the addresses that this thread will allocate from. Untouched, they cost no memory."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.malloc.restype = ctypes.c_void_p
        for block in [libc.malloc(_BLOCK) or 0 for _ in range(_BLOCKS)]:
            libc.madvise(ctypes.c_void_p(block - block % mmap.PAGESIZE), _BLOCK, _MADV_HUGEPAGE)
            libc.free(ctypes.c_void_p(block))

"""What the daemon asks of the operating system. The parts that only Linux has are left out elsewhere."""

import contextlib
import ctypes
import os
import resource
import signal
import socket
import sys
import threading

LINUX = sys.platform == "linux"
_PR_SET_PDEATHSIG = 1
_libc = ctypes.CDLL(None)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if LINUX else os.cpu_count() or 1


def allow_many_files() -> None:
    """The usual soft limit of 1,024 descriptors runs out at a few hundred cameras and subscribers."""
    if LINUX:
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def die_with_parent() -> None:
    """Even a process that is stuck or stopped, and so cannot see its channel close."""
    if LINUX:
        _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def lower_thread_priority() -> None:
    if LINUX:
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), min(os.nice(0) + 5, 19))


def release_freed_memory() -> None:
    """glibc keeps what a bootstrap or a closed decoder has freed, unless it is asked."""
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)


def notify_systemd(message: str) -> None:
    if path := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices, contextlib.suppress(OSError):
            notices.sendto(message.encode(), socket.MSG_DONTWAIT, "\0" + path[1:] if path[0] == "@" else path)

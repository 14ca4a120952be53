"""Runs a command, and prints its time, its memory and its output as JSON. Node cannot see a child's memory."""

import json
import os
import re
import resource
import subprocess
import sys
import threading
import time
from pathlib import Path

# For each look, the peaks so far of the processes that were alive then.
looks = []
# A command that only asks a server is charged with the memory of the server's processes.
servers = os.environ.get("TIMED_PROCESSES", "").split()


def watch(pid, peaks):
    """Notes the peak of a process and of its descendants but the embedded Postgres, where there is a /proc."""
    try:
        if Path(f"/proc/{pid}/comm").read_text().startswith("postgres"):
            return
        peaks[pid] = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            watch(child, peaks)
    except (OSError, TypeError):
        pass  # It has ended.


def keep_watching(process):
    while process.returncode is None:
        peaks = {}
        for pid in servers or [process.pid]:
            watch(pid, peaks)
        looks.append(list(peaks.values()))
        time.sleep(0.05)


started = time.perf_counter()
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
threading.Thread(target=keep_watching, args=[process], daemon=True).start()
stdout, stderr = process.communicate()
seconds = time.perf_counter() - started
if process.returncode != 0:
    sys.exit((stderr + stdout)[-4000:] or f"exit code {process.returncode}")
largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
if servers:
    largest = max((peak for look in looks for peak in look), default=float("nan"))
together = max(map(sum, looks), default=0) / 1e6 or None
print(json.dumps({"seconds": seconds, "megabytes": largest / 1e6, "together": together, "stdout": stdout}))

"""Starting real programs from a test."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

# The module to run for each way of starting workers
PLATFORMS = {"linux": "simstudy", "macos or windows": "without_fork"}


def start(*arguments, **environment):
    command = [sys.executable, "-m", *map(str, arguments)]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    return subprocess.Popen(command, env=os.environ | environment, **options)


def wait_for(condition):
    for _ in range(12000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


class DaskCluster(NamedTuple):
    address: str
    workers: list


@contextmanager
def local_dask_cluster(folder, **environment):
    """Two workers on the loopback address, which work in `folder` and are never restarted."""
    from distributed import Client

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
    options = {"cwd": folder, "env": os.environ | environment, "stderr": subprocess.DEVNULL}
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *command, *local], **options)
        for command in (["scheduler", "--port", str(port)], worker, worker)
    ]
    try:
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield DaskCluster(address, processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()

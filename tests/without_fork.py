"""The command line as it runs on macOS and Windows, where loky starts each worker afresh."""

from simstudy.cli.launcher import launch
from simstudy.runner.workers import fork_server

if __name__ == "__main__":
    fork_server.CAN_FORK = False
    launch()

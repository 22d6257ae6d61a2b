"""Runs the speed benchmarks: those of the monitor, or the ones named."""

import subprocess
import sys

MONITOR = ["pipeline", "live", "plugin_overhead", "many_runs"]

exit_codes = [
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode
    for name in sys.argv[1:] or MONITOR
]
sys.exit(any(exit_codes))

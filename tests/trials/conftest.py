import sys

# The trials fork, set resource limits and read /proc.
collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]

"""The workloads, the peers and the stopwatch behind race.py and scaling.py."""

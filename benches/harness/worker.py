"""Runs one peer in one configuration, in a process of its own, and prints its result as JSON."""

import importlib
import json
import sys
from dataclasses import asdict

from .common import Job

if __name__ == "__main__":
    entry, job, options = json.loads(sys.argv[1])
    module, function = entry.split(".")
    peer = getattr(importlib.import_module(f".{module}", __package__), function)
    print(json.dumps(asdict(peer(Job(**job), **options))))

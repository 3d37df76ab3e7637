"""Runs one test script: run_script.py BUILD_DIR SCRIPT [unittest arguments].

Exits with 77 if anything was skipped, or with 1 when OFFPACK_FORBID_SKIPS is set.
"""
import os
import sys
import unittest
from pathlib import Path

build, script = (Path(argument).resolve() for argument in sys.argv[1:3])
os.environ["OFFPACK_BUILD_DIR"] = str(build)
sys.path.insert(0, str(script.parent))
result = unittest.main(script.stem, argv=[script.name, "-v", *sys.argv[3:]], exit=False).result
for _, reason in result.skipped:
    print(f"skipped: {reason}")
if not result.wasSuccessful() or not (result.testsRun or result.skipped):
    sys.exit(1)
if result.skipped:
    sys.exit(1 if os.environ.get("OFFPACK_FORBID_SKIPS") else 77)

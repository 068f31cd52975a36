"""Shared fixtures for the tests of `nvprof-frames run`."""

import collections
import json
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import time
import unittest

COMMAND = os.environ["FRAMES_COMMAND"]
PROGRAMS = pathlib.Path(os.environ["PROGRAMS"])
TIMEOUT_S = 120


def require_programs(*programs):
    """Skips the test unless all of `programs` are installed. In CI it fails instead."""
    for program in programs:
        if shutil.which(program) is None:
            print(f"{program} is not installed")
            sys.exit(1 if os.environ.get("CI") else 77)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"the condition is still false after {TIMEOUT_S} s")
        time.sleep(0.01)


class Capture:
    def __init__(self, path):
        self.events = json.loads(path.read_text(encoding="utf-8"))["traceEvents"]
        self.sections = {args["id"]: args for args in self.get_metadata("nvprof_section")}
        self.frames = [event["args"] for event in self.events if event["cat"] == "frame"]
        self.cpu, self.waits, self.gpu = (
            self.count_events(category) for category in ("cpu", "wait", "gpu"))
        counts = self.get_metadata("nvprof_losses")[-1]["counts"]
        self.losses = {cause: count for cause, count in counts.items() if count}

    def get_metadata(self, name):
        return [event["args"] for event in self.events
                if event["ph"] == "M" and event["name"] == name]

    def get_section_path(self, section_id):
        section = self.sections[section_id]
        if section["parent"] == 0:
            return ""
        return (self.get_section_path(section["parent"]) + "/" + section["name"]).lstrip("/")

    def count_events(self, category):
        """Returns the number of events of `category` for each section path."""
        return collections.Counter(self.get_section_path(event["sec"])
                                   for event in self.events if event["cat"] == category)


class RunTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.directory = pathlib.Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.directory)

    def start(self, options, program, env=None, before=(), **kwargs):
        kwargs = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | kwargs
        process = subprocess.Popen([*before, COMMAND, "run", *options, "--", *program], text=True,
                                   cwd=self.directory, env={**os.environ, **(env or {})}, **kwargs)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0, text=None):
        out, err = process.communicate(text, timeout=TIMEOUT_S)
        self.assertEqual(process.returncode, status, f"{out}{err}")
        return out, err

    def run_program(self, options, program, status=0, **kwargs):
        return self.finish(self.start(options, program, **kwargs), status)

    def capture(self, name="nvprof.json"):
        return Capture(self.directory / name)

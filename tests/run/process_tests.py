"""Tests that the launcher is transparent to its program's caller, and that it rejects bad input."""

import os
import pathlib
import pty
import signal
import subprocess
import sys
import unittest

from support import COMMAND, RunTest, wait_until

# Prints each signal that it receives. SIGRTMAX is delivered last, so it marks the end.
LISTENER_SCRIPT = """
import os, signal, sys
if len(sys.argv) > 1: os.setpgid(0, 0)
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals() - {signal.SIGTSTP})
print(os.getpid(), flush=True)
while True: print(int(signal.sigwait(signal.valid_signals() - {signal.SIGTSTP})), flush=True)
"""


def is_stopped(pid):
    return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


class Transparency(RunTest):
    def test_arguments_and_output(self):
        arguments = ["[a,b]", "", "--", "--help", "two words", "report"]
        out, _ = self.run_program([], ["printf", "<%s>", *arguments])
        self.assertEqual(out, "".join(f"<{argument}>" for argument in arguments))

    def test_input(self):
        self.assertEqual(self.finish(self.start([], ["cat"]), text="text")[0], "text")

    def test_exit_status(self):
        self.run_program([], ["sh", "-c", "exit 42"], status=42)

    def test_termination_by_a_signal(self):
        _, err = self.run_program([], ["sh", "-c", "kill -TERM $$"], status=-signal.SIGTERM)
        self.assertIn("was killed", err)

    def test_signals_reach_the_program(self):
        for name in ("INT", "TERM", "HUP", "USR1"):
            script = f"trap 'exit 7' {name}; echo ready; while :; do sleep 0.02; done"
            process = self.start([], ["env", "--default-signal", "sh", "-c", script])
            process.stdout.readline()
            process.send_signal(signal.Signals["SIG" + name])
            self.finish(process, status=7)

    def test_killing_the_command_kills_the_program(self):
        process = self.start([], ["sh", "-c", "echo ready; exec sleep 1000"],
                             env={"TMPDIR": str(self.directory)})
        process.stdout.readline()
        process.kill()
        self.finish(process, status=-signal.SIGKILL)  # The pipes close when both have exited.

    def test_signal_mask_and_open_files(self):
        for probe in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
            self.assertEqual(self.run_program([], probe)[0],
                             subprocess.check_output(probe, text=True))

    def test_a_program_without_graphics_gets_a_reason_and_no_capture(self):
        _, err = self.run_program(["--start-paused"], ["true"], env={"TMPDIR": str(self.directory)})
        self.assertIn("no capture was written: true made no Vulkan, OpenGL or CUDA call", err)
        self.assertEqual(os.listdir(self.directory), [])

    def test_programs_that_cannot_run(self):
        self.assertIn("cannot run ./absent", self.run_program([], ["./absent"], status=127)[1])
        (self.directory / "data").touch()
        self.run_program([], ["./data"], status=126)


class Signals(RunTest):
    def start_listener(self, *arguments, **kwargs):
        kwargs = kwargs or {"preexec_fn": os.setpgrp}
        self.command = self.start([], [sys.executable, "-c", LISTENER_SCRIPT, *arguments],
                                  env={"TMPDIR": str(self.directory)}, **kwargs)
        self.program = int(self.command.stdout.readline())
        return self.command.pid

    def assert_received(self, *numbers):
        received = [int(self.command.stdout.readline()) for _ in numbers]
        self.command.send_signal(signal.SIGRTMAX)
        received.append(int(self.command.stdout.readline()))
        self.assertEqual(received, [*numbers, signal.SIGRTMAX])

    def test_a_signal_to_the_launcher_or_its_group_is_delivered_once(self):
        command = self.start_listener()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGRTMIN) * 100:
            for send in (os.killpg, os.kill):
                send(command, number)
                self.assert_received(number)

    def test_a_group_signal_reaches_a_program_in_another_group(self):
        os.killpg(self.start_listener("leave"), signal.SIGTERM)
        self.assert_received(signal.SIGTERM)

    def test_a_signal_to_every_launcher_process_is_delivered_once(self):
        group = self.start_listener()
        for process in pathlib.Path("/proc").glob("[0-9]*"):
            try:
                if os.getpgid(int(process.name)) == group and (process / "exe").samefile(COMMAND):
                    os.kill(int(process.name), signal.SIGTERM)
            except ProcessLookupError:
                pass
        self.assert_received(signal.SIGTERM)

    def test_a_job_stops_and_continues(self):
        command = self.start_listener()
        for stop in (signal.SIGTSTP, signal.SIGSTOP):
            for send in (os.killpg, os.kill):
                os.killpg(command, stop)
                wait_until(lambda: is_stopped(command) and is_stopped(self.program))
                send(command, signal.SIGCONT)
                self.assert_received(signal.SIGCONT)

    def test_a_terminal_interrupt_is_delivered_once(self):
        master_fd, terminal_fd = pty.openpty()
        self.addCleanup(os.close, master_fd)
        self.addCleanup(os.close, terminal_fd)
        self.start_listener(before=["setsid", "--ctty"], stdin=terminal_fd)
        os.write(master_fd, b"\x03")
        self.assert_received(signal.SIGINT)
        self.command.send_signal(signal.SIGINT)
        self.assert_received(signal.SIGINT)


class InvalidOptions(RunTest):
    def test_bad_options_start_nothing(self):
        (self.directory / "long").write_text("vkLongName\n" * 10000)
        for *options, cause in [
                ("--frames", "0", "--frames"), ("--frames", "-1", "--frames"),
                ("--delay", "nan", "--delay"), ("--duration", "0", "--duration"),
                ("--flush-ms", "60001", "--flush-ms"), ("--stacks", "-1", "--stacks"),
                ("--filter", "absent", "absent"), ("--filter", ".", "cannot read"),
                ("--filter", "long", "100,000"), ("-o", "absent/a.json", "cannot write"),
                ("-o", "long/a.json", "cannot write"), ("-o", ".", "regular file"),
                ("-o", "-", "must name a file"), ("--live", "terminal"), ("--what", "--what")]:
            with self.subTest(options):
                out, err = self.run_program(options, ["echo", "ran"], status=2)
                self.assertEqual((out, err.count("\n")), ("", 1))
                self.assertIn(cause, err)

    def test_no_program(self):
        self.assertIn("put -- and a program", self.run_program(["true"], [], status=2)[1])


if __name__ == "__main__":
    unittest.main()

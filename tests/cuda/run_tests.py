"""`nvprof-frames run` on a CUDA program, through the fake driver's injection hook."""

import json
import os
import pathlib
import subprocess
import unittest

from support import COMMAND, PROGRAMS, RunTest

CUPTI = pathlib.Path(os.environ["FAKE_CUPTI"])
KERNEL = "cuLaunchKernel/void step<double>(double*)"


def make_command(steps=5, launches=2, waits="y"):
    return [PROGRAMS / "cuda_run_program", str(steps), str(launches), waits]


class Cuda(RunTest):
    def run_profiled(self, options, command, **keywords):
        out, err = self.run_program(options, command, **keywords)
        self.assertEqual(out, "done\n")
        return err

    def test_tasks_are_under_their_calls_and_each_wait_ends_a_frame(self):
        err = self.run_profiled(["--cupti", CUPTI], make_command())
        capture = self.capture()
        self.assertEqual(capture.gpu, {KERNEL: 10, "cuGraphLaunch/Graph": 5,
                                       "cuGraphLaunch/Graph/captured": 10,
                                       "cuMemcpyHtoDAsync/Copy to device": 5})
        self.assertEqual(capture.waits, {"cuStreamSynchronize": 5})
        self.assertEqual(len(capture.frames), 5)
        self.assertEqual(capture.losses, {})
        self.assertIn("void step<double>", err)
        self.assertIn("cuLaunchKernel failed: CUDA error 201, once", err)

        report = subprocess.run([COMMAND, "report", "--json", "nvprof.json"], cwd=self.directory,
                                check=True, capture_output=True, text=True).stdout
        rows = {row["path"]: row for thread in json.loads(report)["threads"]
                for row in thread["sections"]}
        self.assertAlmostEqual(rows[KERNEL]["gpu"]["mean_ms"], 4)
        get_means = lambda path: {counter["name"]: counter["mean"]
                                  for counter in rows[path]["counters"]}
        self.assertEqual(get_means(KERNEL)["tasks"], 2)
        self.assertEqual(get_means("cuMemcpyHtoDAsync/Copy to device")["bytes"], 4096)

    def test_a_blocking_copy_to_the_host_is_a_wait(self):
        self.run_profiled(["--cupti", CUPTI], make_command(waits="c"))
        capture = self.capture()
        self.assertEqual(capture.waits, {"cuMemcpyDtoH": 5})
        self.assertEqual(capture.gpu["cuMemcpyDtoH/Copy to host"], 5)
        self.assertEqual(len(capture.frames), 5)

    def test_a_program_without_launches_is_not_told_to_present(self):
        for cupti in (CUPTI, self.directory):
            err = self.run_profiled(["--cupti", cupti], make_command(steps=0))
            self.assertNotIn("presented", err)
        self.assertIn("has no whole frame: no CUDA launch was seen", err)

    def test_a_program_that_never_waits_loses_nothing(self):
        self.run_profiled(["--cupti", CUPTI], make_command(100, 200, "n"))
        capture = self.capture()
        self.assertEqual(capture.gpu[KERNEL], 20000)
        self.assertEqual(len(capture.frames), 3)
        self.assertEqual(capture.losses, {})

    def test_it_yields_to_another_subscriber(self):
        err = self.run_profiled(["--cupti", CUPTI.parent], make_command(), env={"FAKE_CUPTI_TAKEN": "1"})
        self.assertIn("another tool, such as Nsight", err)

    def test_another_injected_tool_is_not_replaced(self):
        out, err = self.run_program([], ["printenv", "CUDA_INJECTION64_PATH"],
                                    env={"CUDA_INJECTION64_PATH": "tool.so"})
        self.assertEqual(out, "tool.so\n")
        self.assertIn("CUDA is not profiled", err)

    def test_it_can_be_left_out(self):
        self.assertIn("no capture was written", self.run_profiled(["--no-cuda"], make_command()))

    def test_a_library_that_cannot_work_is_explained(self):
        self.assertIn("cannot load", self.run_profiled(["--cupti", self.directory], make_command()))
        self.assertIn("does not exist", self.run_program(["--cupti", "absent"], ["true"], 2)[1])

    @unittest.skipUnless("REAL_CUPTI" in os.environ, "this CUPTI needs a real driver")
    def test_the_real_library_leaves_the_program_running(self):
        err = self.run_profiled(["--cupti", os.environ["REAL_CUPTI"]], make_command())
        self.assertIn("cuptiSubscribe failed with CUPTI_ERROR_", err)


if __name__ == "__main__":
    unittest.main()

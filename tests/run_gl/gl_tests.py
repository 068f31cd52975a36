"""Tests the installed GL agent on Mesa."""

import subprocess
import unittest

from support import PROGRAMS, RunTest, require_programs

XVFB = ["xvfb-run", "-a", "-e", "/dev/null"]


class ThirdPartyPrograms(RunTest):
    def check_capture(self, frames, swap):
        capture = self.capture()
        self.assertEqual(len(capture.frames), frames)
        self.assertEqual(capture.waits[swap], frames)
        self.assertGreater(capture.gpu["GL commands"], frames // 2)
        self.assertFalse([name for name in capture.cpu if "QueryCounter" in name])
        return capture

    def test_a_program_that_links_gl(self):
        require_programs("xvfb-run", "glxgears")
        # glxgears runs until it is killed.
        script = """glxgears &
            until [ "$(grep -cs '"cat":"frame"' nvprof.json)" = 30 ]; do sleep 0.1; done; kill $!"""
        self.run_program(["--frames", "30"], ["sh", "-c", script], before=XVFB)
        capture = self.check_capture(30, "glXSwapBuffers")
        self.assertEqual(capture.cpu["glCallList"], 3 * capture.cpu["glClear"])

    def test_programs_that_load_gl(self):
        for program, swap in (("glmark2", "glXSwapBuffers"), ("glmark2-es2", "eglSwapBuffers")):
            require_programs("xvfb-run", program)
            with self.subTest(program):
                self.run_program([], [program, "-s", "64x64", "-b", "build:nframes=30"],
                                 before=XVFB)
                self.assertEqual(self.check_capture(30, swap).cpu["glDrawArrays"], 30)


class Contexts(RunTest):
    def test_groups_and_contexts(self):
        program = [str(PROGRAMS / "run_gl_program")]
        direct = subprocess.run(program, capture_output=True, text=True, check=False)
        if direct.returncode != 0:
            require_programs("a surfaceless EGL driver")
        self.assertIn("1024 samples, error 502", direct.stdout)
        self.assertEqual(self.run_program([], program)[0], direct.stdout)
        capture = self.capture()
        self.assertEqual((len(capture.frames), capture.waits["eglSwapBuffers"]), (10, 10))
        self.assertEqual(capture.cpu["Scene/Shadows/glClear"], 10)
        groups = {name: count for name, count in capture.gpu.items() if name != "GL commands"}
        self.assertEqual(groups, {"Scene": 20, "Scene/Shadows": 10, "Other": 10, "Worker": 1})
        self.assertEqual(capture.losses, {})


class Lookups(RunTest):
    def test_the_agent_changes_no_lookup_result(self):
        program = [str(PROGRAMS / "run_gl_lookups")]
        self.assertEqual(self.run_program([], program)[0],
                         subprocess.check_output(program, text=True))


if __name__ == "__main__":
    unittest.main()

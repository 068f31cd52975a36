"""Tests the Vulkan layer and the launcher's options on a real driver with the validation layer."""

import os
import pty
import signal
import subprocess
import unittest

from support import PROGRAMS, RunTest, require_programs, wait_until

PROGRAM = str(PROGRAMS / "run_vulkan_program")
FRAMES = 6  # Of each scenario.
UNTIMED_LABELS = "some labels have no GPU time"


def require_driver(test):
    process = test.start([], [PROGRAM, "probe"])
    process.communicate()
    if process.returncode != 0:
        require_programs("a Vulkan 1.3 driver with the validation layer")


class ThirdPartyPrograms(RunTest):
    def test_cubes(self):
        require_programs("xvfb-run", "vkcube", "vkcubepp")
        require_driver(self)
        validation = {
            "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LOADER_DEBUG": "layer",
            "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"}
        for cube in ("vkcube", "vkcubepp"):
            with self.subTest(cube):
                out, err = self.run_program([], [cube, "--c", "30"], env=validation,
                                            before=["xvfb-run", "-a", "-e", "/dev/null"])
                text = out + err
                self.assertRegex(text, r"(?s)<Loader>.*NVPROF_frames.*KHRONOS_validation.*<Device>")
                self.assertNotRegex(text, "Validation (Error|Warning)")
                self.assertIn("nvprof.json: 30 frames", text)
                capture = self.capture()
                self.assertEqual(len(capture.frames), 30)
                self.assertEqual(capture.waits["vkQueuePresentKHR"], 30)
                self.assertEqual(capture.gpu["Submit/Render pass"], 30)
                self.assertEqual(capture.gpu["Submit"], capture.cpu["vkQueueSubmit"])
                self.assertEqual(len(capture.get_metadata("nvprof_gpu_delay")),
                                 capture.gpu["Submit"])
                self.assertNotIn("vkCmdWriteTimestamp", capture.cpu)

    def test_the_layer_causes_no_loader_message(self):
        require_programs("vulkaninfo")
        require_driver(self)
        program = ["env", "-u", "DISPLAY", "vulkaninfo", "--summary"]
        direct = subprocess.run(program, capture_output=True, text=True, check=True).stderr
        under_run = self.run_program([], program)[1]
        self.assertEqual({line for line in under_run.splitlines()
                          if not line.startswith("nvprof-frames:")}, set(direct.splitlines()))


class Scenarios(RunTest):
    def setUp(self):
        super().setUp()
        require_driver(self)

    def check_scenario(self, scenario, spans, untimed_labels=False):
        """Runs `scenario` and checks its GPU `spans` per frame. A validation message fails it."""
        _, err = self.run_program([], [PROGRAM, scenario])
        capture = self.capture()
        self.assertEqual(dict(capture.gpu), {path: FRAMES * count
                                             for path, count in spans.items()})
        self.assertEqual((len(capture.frames), capture.losses), (FRAMES, {}))
        self.assertEqual(UNTIMED_LABELS in err, untimed_labels)
        return capture

    def test_submits_become_tasks_of_their_calls(self):
        self.run_program(["--submits"], [PROGRAM, "labels"])
        capture = self.capture()
        tasks = {path: count for path, count in capture.gpu.items() if path.startswith("vk")}
        self.assertEqual(tasks, {"vkQueueSubmit/Command buffer": FRAMES})
        self.assertEqual((capture.gpu["Submit"], capture.losses), (FRAMES, {}))

    def test_labels_become_the_tree(self):
        for scenario in ("labels", "old_labels"):
            capture = self.check_scenario(
                scenario, {"Submit": 1, "Submit/Scene": 1, "Submit/Scene/Fill": 2})
            self.assertEqual(capture.cpu["vkCmdFillBuffer"], 2 * FRAMES)
            self.assertEqual(capture.waits["vkWaitForFences"], FRAMES)

    def test_labels_that_cross(self):
        self.check_scenario(
            "crossing", {"Submit": 2, "Submit/Across/Whole": 1, "Submit/Into/Render pass": 1,
                         "Submit/Render pass": 1}, untimed_labels=True)

    def test_multiview(self):
        self.check_scenario(
            "multiview", {"Submit": 1, "Submit/Render pass": 2, "Submit/Render pass/Eyes": 2})

    def test_suspended_rendering(self):
        self.check_scenario(
            "suspended", {"Submit": 2, "Suspended rendering": 1, "Submit/After": 1},
            untimed_labels=True)

    def test_secondary_buffers(self):
        self.check_scenario("secondary", {"Submit": 1, "Submit/Render pass": 1,
                                          "Secondary buffers/Inner": 1}, untimed_labels=True)

    def test_pool_resets(self):
        self.check_scenario("pools", {"Submit": 1, "Submit/Fill": 1})

    def test_two_consecutive_devices(self):
        self.run_program([], [PROGRAM, "labels", "labels"])
        self.assertEqual(self.capture().gpu["Submit/Scene"], 2 * FRAMES)

    def test_a_constant_feature_chain_and_failed_calls(self):
        _, err = self.run_program([], [PROGRAM, "features"])
        failure = "vkCreateDevice failed: VK_ERROR_FEATURE_NOT_PRESENT"
        self.assertIn(failure + ", once", err)
        capture = self.capture()
        self.assertEqual([event["name"] for event in capture.events if event["ph"] == "C"],
                         [failure])
        # The device can present. The secondary buffer's span proves that host query reset is on.
        self.assertEqual((len(capture.frames), capture.gpu["Secondary buffers/Inner"]), (1, 1))


class Options(RunTest):
    def setUp(self):
        super().setUp()
        require_driver(self)

    def render_frame(self, process):
        process.stdin.write("\n")
        process.stdin.flush()
        self.assertEqual(process.stdout.readline(), "frame\n")

    def test_frames(self):
        self.run_program(["--frames", "2"], [PROGRAM, "labels"])
        capture = self.capture()
        self.assertEqual((len(capture.frames), capture.gpu["Submit"]), (2, 2))

    def test_delay_and_duration(self):
        self.run_program(["--delay", "1e-6", "--duration", "1e-6"], [PROGRAM, "labels"])
        self.assertEqual([args["frame"] for args in self.capture().frames], [1])
        _, err = self.run_program(["--delay", "1000"], [PROGRAM, "labels"])
        self.assertIn("no frame ended while the capture was running", err)

    def test_filter(self):
        (self.directory / "list").write_text("# noise\nvkCmdFill*\nvkQueueSubmit vkResetFences\n")
        self.run_program(["--filter", "list"], [PROGRAM, "labels"])
        capture = self.capture()
        self.assertFalse({"vkCmdFillBuffer", "vkQueueSubmit", "vkResetFences"} & set(capture.cpu))
        self.assertEqual((capture.cpu["vkEndCommandBuffer"], capture.gpu["Submit"]),
                         (FRAMES, FRAMES))

    def test_pause_and_resume(self):
        process = self.start(["--start-paused"], [PROGRAM, "steps"])
        pause_file = self.directory / "nvprof.json.paused"
        for change in (pause_file.unlink, pause_file.touch, lambda: None):
            for _ in range(3):
                self.render_frame(process)
            change()
        self.finish(process)
        # A change takes effect at the end of the next frame.
        self.assertEqual([(args["frame"], args.get("partial")) for args in self.capture().frames],
                         [(4, None), (5, None), (6, None)])

    def test_a_crash_keeps_what_was_flushed(self):
        process = self.start(["--flush-ms", "5"], ["sh", "-c", f"echo $$; exec '{PROGRAM}' steps"])
        program = int(process.stdout.readline())
        for _ in range(3):
            self.render_frame(process)
        file = self.directory / "nvprof.json"
        wait_until(lambda: file.read_text().count('"cat":"frame"') == 3)
        os.kill(program, signal.SIGKILL)
        self.assertIn("nvprof.json: 3 frames", self.finish(process, status=-signal.SIGKILL)[1])

    def test_each_process_has_its_own_file(self):
        twice = ["sh", "-c", f"cd /; '{PROGRAM}' labels && '{PROGRAM}' labels"]
        self.run_program(["-o", "a-%p.json"], twice)
        self.run_program(["-o", "b.json"], twice)
        names = sorted(os.listdir(self.directory))
        self.assertRegex(" ".join(names), r"^a-\d+\.json a-\d+\.json b\.\d+\.json b\.json")
        self.assertEqual({len(self.capture(name).frames) for name in names[:4]}, {FRAMES})

    def test_a_forked_child_does_not_affect_the_capture(self):
        self.run_program([], [PROGRAM, "labels", "fork", "labels"])
        self.assertEqual(len(self.capture().frames), 2 * FRAMES)

    def test_stacks(self):
        stacks = self.directory / "nvprof.json.stacks.txt"
        self.run_program(["--stacks", "0"], [PROGRAM, "labels"])
        self.assertRegex(stacks.read_text(),
                         r"vkQueueSubmit took \d+ us in frame 5\n(  .*\n)*?  .*run_vulkan_program")
        _, err = self.run_program(["--stacks", "1e6"], [PROGRAM, "labels"])
        self.assertIn("no call was slower", err)
        self.assertFalse(stacks.exists())

    def test_live(self):
        master_fd, terminal_fd = pty.openpty()
        process = self.start(["--live"], [PROGRAM, "steps"], stderr=terminal_fd)
        os.close(terminal_fd)
        self.render_frame(process)
        output = b""
        while b"CPU ms" not in output:
            output += os.read(master_fd, 65536)
        self.assertIsNone(process.poll())
        self.finish(process)
        os.close(master_fd)


class LinkedPrograms(RunTest):
    def test_scopes_and_calls_share_a_tree(self):
        require_driver(self)
        for mode, frames in (("none", 0), ("before", 3), ("after", 3)):
            with self.subTest(mode):
                self.run_program([], [str(PROGRAMS / "run_linked_program"), mode])
                capture = self.capture()
                self.assertEqual((capture.cpu["Ask"],
                                  capture.cpu["Ask/vkGetPhysicalDeviceFeatures"],
                                  len(capture.frames), capture.losses), (3, 3, frames, {}))
                self.assertEqual(capture.cpu["vkDestroyInstance"], 1)


if __name__ == "__main__":
    unittest.main()

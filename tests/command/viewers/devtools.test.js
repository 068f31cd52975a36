// Checks that Chrome DevTools' trace parser finds the same calls and times as nvprof-frames.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { analyzeTrace } from "@paulirish/trace_engine/analyze-trace.mjs";

const { FRAMES_COMMAND, SAMPLE, FIXTURE } = process.env;

/** Returns the events of `capture` by track name, as `{path, duration, self}` in milliseconds. */
async function readTracks(capture) {
  const { parsedTrace } = await analyzeTrace(capture);
  const flatten = (nodes, parentPath) =>
    [...nodes].flatMap(({ entry, children, selfTime }) => {
      const path = parentPath + entry.name;
      return [{ path, duration: entry.dur / 1000, self: selfTime / 1000 }, ...flatten(children, `${path}/`)];
    });
  const threads = [...parsedTrace.data.Renderer.processes.values()].flatMap((traceProcess) => [...traceProcess.threads.values()]);
  return Object.fromEntries(threads.map((thread) => [thread.name, flatten(thread.tree?.roots ?? [], "")]));
}

function assertSum(events, path, member, count, totalMs) {
  const calls = events.filter((event) => event.path === path);
  assert.equal(calls.length, count, path);
  const sum = calls.reduce((total, call) => total + call[member], 0);
  assert.ok(Math.abs(sum - totalMs) < 1e-6, `${path}: ${member} is ${sum}, not ${totalMs}`);
}

for (const [title, capture] of [["a new capture", SAMPLE], ["the version 1 fixture", FIXTURE]]) {
  test(`DevTools reads ${title}`, async () => {
    const tracks = await readTracks(capture);
    const report = JSON.parse(execFileSync(FRAMES_COMMAND, ["report", "--json", capture]));
    assert.equal(tracks.Frames.length, report.frame_count);

    let checkedCount = 0;
    for (const thread of report.threads) {
      const events = tracks[thread.frame_thread ? "frame thread" : thread.name];
      for (const { path, name, estimated, elapsed, since_reset, self, gpu, gpu_queue } of thread.sections) {
        if (gpu) {
          const spans = tracks[`${gpu_queue.api} ${gpu_queue.name}`];
          assertSum(spans, name, "duration", gpu.samples, gpu.samples * gpu.mean_ms);
        }
        // A viewer sees only the timed calls of a sampled scope, and a suspended call in parts.
        if (estimated || elapsed || since_reset.total_ms === 0) continue;
        assertSum(events, path, "duration", since_reset.count, since_reset.total_ms);
        if (path === "Load") assertSum(events, path, "self", 1, self.mean_ms);
        ++checkedCount;
      }
    }
    assert.ok(checkedCount >= 8);
  });
}

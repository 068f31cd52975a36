// The header, and the tables of hitches, counters and queues. `report.display` has their text.
const withMsUnit = (text) => (text === "-" ? text : `${text} ms`);

/** Fills the table `id` with `headings` and `rows` of cells, and hides its section if it is empty. */
function fillTable(id, headings, rows) {
  const createRow = (tag, cells) => createElement("tr", "", ...cells.map((cell) => createElement(tag, "", cell)));
  getElement(id).append(createRow("th", headings), ...rows.map((cells) => createRow("td", cells)));
  getElement(id).closest("section").hidden = rows.length === 0;
}

function showHeader() {
  const { capture, frame, display } = report;
  document.title = `${capture.file} - nvprof report`;
  getElement("name").textContent = capture.file;
  const range = frame.interval ? [`${report.first_frame} to ${frame.interval.last_frame}`, `${display.duration_s} s`] : [];
  getElement("metadata").textContent = [`${report.frame_count} frames`, ...range, ...capture.devices].join(" \u00b7 ");
  getElement("notes").append(...capture.notes.map((note) => createElement("li", "", note)));
}

function showCards() {
  const text = report.display.frame;
  const verdictReasons = {
    unknown: "there are no GPU times",
    cpu: "the CPU limits the frame rate",
    gpu: "the GPU limits the frame rate",
    paced: "both have time to spare",
  };
  const describeHeadroom = (headroom) => (headroom === "-" ? "not measured" : `${headroom} ms to spare`);
  const cards = [
    ["Verdict", text.verdict[0].toUpperCase() + text.verdict.slice(1), verdictReasons[report.verdict.bound]],
    ["Mean frame", withMsUnit(text.mean_ms), `${text.fps} fps`],
    ["99th percentile", withMsUnit(text.p99_ms), `1% low ${text.low_percent_fps} fps`],
    ["Median CPU work", withMsUnit(text.cpu_ms), describeHeadroom(text.cpu_headroom_ms)],
    ["Median GPU time", withMsUnit(text.gpu_ms), describeHeadroom(text.gpu_headroom_ms)],
    ["Hitches", report.hitch_count, `worst frame ${withMsUnit(text.max_ms)}`],
  ];
  for (const [title, value, detail] of cards) {
    getElement("cards").append(
      createElement("div", "card", createElement("span", "muted", title), createElement("b", "", value), createElement("span", "muted", detail)),
    );
  }
}

function showHitches() {
  if (report.hitch_count > report.hitches.length) {
    getElement("hitch-note").textContent = `the worst and the latest of ${report.hitch_count}`;
  }
  const rows = report.hitches.map((hitch, index) => {
    const { interval_ms, usual_ms, causes } = report.display.hitches[index];
    const lines = causes.map(({ extra, label }) => createElement("div", "", createElement("b", "bad", `${extra} `), label));
    return [hitch.frame, withMsUnit(interval_ms), withMsUnit(usual_ms), hitch.lasting ? "lasting" : hitch.slow_frames, createElement("div", "", ...lines)];
  });
  fillTable("hitches", ["Frame", "Took", "Usual", "Slow frames", "Causes"], rows);
}

function showCounters() {
  const rows = report.display.counters.map((row) => [row.name, row.per_frame, row.last, row.minimum, row.p99, row.maximum]);
  fillTable("counters", ["Counter", "Per frame", "Last", "Min", "p99", "Max"], rows);
}

function showQueues() {
  const getCells = (times) => [times.mean_ms, times.p99_ms, times.max_ms];
  const rows = report.display.queues.map((row) => [row.name, ...getCells(row.wait), ...getCells(row.run), row.per_second]);
  fillTable("queues", ["Queue", "Wait", "p99", "Max", "Run", "p99", "Max", "Per second"], rows);
}

showHeader();
showCards();
showHitches();
showCounters();
showQueues();

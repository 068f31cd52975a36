// The CPU and GPU tracks of one of the worst frames. Times are nanoseconds from the frame's start.
const sliceKinds = ["cpu", "wait", "gpu", "unaligned"];
const levelHeight = 20;

const getHue = (name) => [...name].reduce((hash, letter) => (hash * 131 + letter.codePointAt(0)) % 3593, 7) % 360;

/** Returns the slices of the frame `worst` by track, each with its nesting `level`. */
function groupSlicesByTrack(worst) {
  const slices = worst.slices.map(([begin, duration, track, section, kind, frame]) => {
    const name = report.timeline.sections[section];
    return { begin, end: begin + duration, track, name, kind: sliceKinds[kind], frame, onGpu: kind >= 2 };
  });
  // A call is written after its children, so of two slices with equal times the later one is the parent.
  slices.reverse().sort((a, b) => a.track - b.track || a.begin - b.begin || b.end - a.end);
  const tracks = new Map();
  for (const slice of slices) {
    if (!tracks.has(slice.track)) tracks.set(slice.track, { slices: [], openEnds: [] });
    const track = tracks.get(slice.track);
    while (track.openEnds.length !== 0 && track.openEnds.at(-1) <= slice.begin) track.openEnds.pop();
    track.slices.push({ ...slice, level: track.openEnds.length });
    track.openEnds.push(slice.end);
  }
  return tracks;
}

function drawTracks(worst) {
  const tracks = groupSlicesByTrack(worst);
  const allSlices = [...tracks.values()].flatMap((track) => track.slices);
  const interval = worst.interval_ms * 1e6;
  const ownSpans = allSlices.filter((slice) => slice.onGpu && slice.frame === worst.frame);
  const axisEnd = Math.max(1, interval, ...ownSpans.map((slice) => Math.min(slice.end, 5 * interval)));
  const toPercent = (ns) => `${(100 * ns) / axisEnd}%`;

  const ruler = createElement("div", "track");
  for (const time of getAxisTicks(axisEnd / 1e6, Math.max(2, getElement("tracks").clientWidth / 130))) {
    if (time * 1e6 > 0.95 * axisEnd) continue;
    ruler.appendChild(createElement("span", "tick", `${time} ms`)).style.left = toPercent(time * 1e6);
  }
  const frameSlice = { begin: 0, end: interval, level: 0, name: `Frame ${worst.frame}`, kind: "cpu" };
  const rows = [["Frame", [frameSlice]], ...[...tracks].map(([trackId, track]) => [report.timeline.tracks[trackId] || `thread ${trackId}`, track.slices])];

  getElement("tracks").replaceChildren(createElement("div", "track-row", createElement("b"), ruler));
  for (const [name, slices] of rows) {
    const trackElement = createElement("div", "track");
    trackElement.style.height = `${levelHeight * (1 + Math.max(...slices.map((slice) => slice.level)))}px`;
    for (const slice of slices) {
      const isOtherFrame = slice.onGpu && slice.frame !== worst.frame;
      const box = trackElement.appendChild(createElement("div", `slice ${slice.kind}${isOtherFrame ? " other" : ""}`, slice.name));
      const begin = Math.max(0, slice.begin);
      box.style.left = toPercent(begin);
      box.style.width = toPercent(Math.max(0, Math.min(slice.end, axisEnd) - begin));
      box.style.top = `${levelHeight * slice.level}px`;
      box.style.setProperty("--hue", slice === frameSlice ? 215 : getHue(slice.name));
      box.dataset.tooltip = [
        slice.name,
        formatChartMs((slice.end - slice.begin) / 1e6, 3) + (slice.kind === "wait" ? " waiting" : ""),
        isOtherFrame && `GPU work of frame ${slice.frame}`,
        slice.kind === "unaligned" && "The clocks were not aligned, so this position is an estimate",
      ].filter(Boolean).join("\n");
    }
    const label = createElement("b", slices[0].onGpu ? "gpu" : "", name);
    label.dataset.tooltip = name;
    getElement("tracks").append(createElement("div", "track-row", label, trackElement));
  }

  const notes = [
    worst.left_out !== 0 && `the ${worst.left_out} shortest calls are left out`,
    allSlices.some((slice) => slice.onGpu && slice.frame !== worst.frame) && "faded GPU work is another frame's",
    "open the capture in Perfetto to zoom",
  ];
  getElement("track-note").textContent = notes.filter(Boolean).join("; ");
}

getElement("track-part").hidden = report.timeline.worst.length === 0;
getElement("tracks").onpointermove = (event) => showTooltip(event, event.target.dataset.tooltip);
getElement("tracks").onpointerleave = (event) => showTooltip(event, "");
for (const worst of report.timeline.worst) {
  const button = createElement("button", "", createElement("b", "", formatChartMs(worst.interval_ms)), createElement("span", "muted", ` #${worst.frame}`));
  button.onclick = () => {
    for (const sibling of getElement("worst").children) sibling.setAttribute("aria-pressed", sibling === button);
    drawTracks(worst);
  };
  getElement("worst").append(button);
}
getElement("worst").firstChild?.click();

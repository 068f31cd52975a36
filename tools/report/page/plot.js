// The frame-time plot. A point is [worst frame, interval, CPU work, GPU time, first frame].
function createSvgElement(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

const points = report.timeline.points;
const plottedSeries = [
  { column: 1, label: "Interval", style: "interval" },
  { column: 2, label: "CPU work", style: "cpu" },
  { column: 3, label: "GPU", style: "gpu" },
].filter(({ column }) => points.some((point) => point[column] !== null));

/** Returns the top of the time axis. It can be below an outlier, which would flatten the other frames. */
function getAxisMaximum() {
  const highest = Math.max(1e-6, ...points.map((point) => Math.max(point[1], point[2], point[3])));
  const { p50_ms = 0, p95_ms = 0 } = report.frame.interval ?? {};
  return 1.08 * Math.min(highest, Math.max(6 * p50_ms, 2 * p95_ms) || highest);
}

function drawPlot() {
  const [width, height, left, right, top, bottom] = [getElement("plot").clientWidth, 260, 62, 24, 20, 28];
  const axisMaximum = getAxisMaximum();
  const lastIndex = Math.max(1, points.length - 1);
  const getX = (index) => left + ((width - left - right) * index) / lastIndex;
  const getY = (value) => height - bottom - (height - top - bottom) * Math.min(1, value / axisMaximum);
  const svg = createSvgElement("svg", { width, height, role: "img", "aria-label": "Frame times" });

  for (const value of getAxisTicks(axisMaximum, 6)) {
    svg.append(createSvgElement("line", { class: "grid", x1: left, x2: width - right, y1: getY(value), y2: getY(value) }));
    svg.append(createSvgElement("text", { x: left - 8, y: getY(value) + 4, "text-anchor": "end" }, `${value} ms`));
  }
  for (const index of getAxisTicks(lastIndex, Math.max(2, width / 110))) {
    if (points[index]) svg.append(createSvgElement("text", { x: getX(index), y: height - 9, "text-anchor": "middle" }, points[index][4]));
  }
  for (const { column, style } of [...plottedSeries].reverse()) {
    const steps = points.map((point, index) => {
      if (point[column] === null) return "";
      const coordinates = `${getX(index).toFixed(1)} ${getY(point[column]).toFixed(1)}`;
      return points[index - 1]?.[column] == null ? `M${coordinates}h0` : `L${coordinates}`;
    });
    svg.append(createSvgElement("path", { class: style, d: steps.join("") }));
  }
  const hitchFrames = new Set(report.hitches.map((hitch) => hitch.frame));
  let nextLabelX = 0;
  points.forEach(([frame, interval], index) => {
    if (hitchFrames.has(frame)) svg.append(createSvgElement("circle", { cx: getX(index), cy: getY(interval), r: 3.5 }));
    if (interval <= axisMaximum || getX(index) < nextLabelX) return;
    nextLabelX = getX(index) + 56;
    svg.append(createSvgElement("text", { x: getX(index), y: 12, "text-anchor": "middle" }, `\u2191${interval.toFixed(1)}`));
  });

  const cursor = createSvgElement("line", { class: "cursor", y1: top, y2: height - bottom, visibility: "hidden" });
  svg.append(cursor);
  svg.onpointermove = (event) => {
    const fraction = (event.clientX - svg.getBoundingClientRect().left - left) / (width - left - right);
    const index = Math.max(0, Math.min(points.length - 1, Math.round(fraction * lastIndex)));
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, getX(index));
    cursor.setAttribute("visibility", "visible");
    const times = plottedSeries.map(({ column, label }) => `${label} ${formatChartMs(points[index][column])}`);
    showTooltip(event, [`Frame ${points[index][0]}`, ...times].join("\n"));
  };
  svg.onpointerleave = (event) => {
    cursor.setAttribute("visibility", "hidden");
    showTooltip(event, "");
  };
  getElement("plot").replaceChildren(svg);
}

getElement("plot-part").hidden = points.length === 0;
if (points.length !== 0) {
  const framesPerPoint = report.timeline.frames_per_point;
  if (framesPerPoint > 1) getElement("plot-note").textContent = `each point is the worst of ${framesPerPoint} frames`;
  getElement("legend").append(...plottedSeries.map(({ label, style }) => createElement("span", style, `\u2501 ${label}`)));
  if (report.hitches.length !== 0) getElement("legend").append(createElement("span", "bad", "\u25cb Hitch"));
  drawPlot();
  addEventListener("resize", drawPlot);
}

// The section tree. Sorting reorders siblings, or all rows if the list is flat. A column sorts by
// `getValue` and shows `getText`, which is a string from `report.display`.
const maxRows = 2000;
const getQueueName = (queue) => `${queue.api} ${queue.name}`;

// These have the order of `page_columns` in section_text.cpp.
const timeColumns = [
  { title: "CPU ms", getValue: (row) => row.cpu?.per_frame_ms, meter: "--cpu" },
  { title: "Self", getValue: (row) => row.self?.per_frame_ms, meter: "--cpu" },
  { title: "p50", getValue: (row) => row.cpu?.p50_ms },
  { title: "p99", getValue: (row) => row.cpu?.p99_ms },
  { title: "Max", getValue: (row) => row.cpu?.max_ms },
  { title: "GPU ms", getValue: (row) => row.gpu?.per_frame_ms, meter: "--gpu" },
  { title: "GPU p99", getValue: (row) => row.gpu?.p99_ms },
  { title: "Calls", getValue: (row) => (row.cpu ? row.calls_per_frame : undefined) },
].map((column, index) => ({ ...column, getText: (row) => row.cells[index] }));

const counterHeadings = new Set();
const trees = report.threads.map((thread, threadIndex) => {
  const root = { name: thread.name, frameThread: thread.frame_thread, children: [] };
  const rows = [];
  thread.sections.forEach((section, sectionIndex) => {
    const text = report.display.threads[threadIndex].sections[sectionIndex];
    const counters = section.counters.map((counter, index) => ({ ...counter, ...text.counters[index] }));
    for (const { heading } of counters) counterHeadings.add(heading);
    const row = { ...section, cells: text.cells, flags: text.flags.split(" "), counters, root, children: [], open: thread.sections.length <= 300 };
    const { name, path, depth } = row;
    const otherQueueRows = section.other_queues.map(({ queue, gpu }, index) => ({
      name, path, depth, root, gpu, gpu_queue: queue, cells: text.other_queues[index].cells, flags: [],
      counters: counters.filter((counter) => counter.queue), children: [],
    }));
    (rows[row.parent] ?? root).children.push(row, ...otherQueueRows);
    rows.push(row);
  });
  return root;
});

/** Returns the column for the section counter `heading`. A GPU counter shows in its queue's row. */
function createCounterColumn(heading) {
  const findCounter = (row) =>
    row.counters.find((counter) => counter.heading === heading && (!counter.queue || (row.gpu && getQueueName(counter.queue) === getQueueName(row.gpu_queue))));
  return { title: heading, getValue: (row) => findCounter(row)?.per_frame, getText: (row) => findCounter(row)?.cell ?? "-" };
}

const columns = [
  { title: "Section" },
  ...timeColumns.filter(({ title }) => report.gpu_queues.length !== 0 || !title.startsWith("GPU")),
  ...[...counterHeadings].map(createCounterColumn),
];
const sortOrder = { column: null, descending: false };

function sortRows(rows) {
  const { column, descending } = sortOrder;
  if (!column) return rows;
  const compare = column === columns[0]
    ? (a, b) => a.path.localeCompare(b.path)
    : (a, b) => (column.getValue(a) ?? -1) - (column.getValue(b) ?? -1);
  return rows.toSorted((a, b) => (descending ? compare(b, a) : compare(a, b)));
}

const getDescendants = (parent) => parent.children.flatMap((row) => [row, ...getDescendants(row)]);
const getVisibleRows = (parent) => sortRows(parent.children).flatMap((row) => [row, ...(row.open ? getVisibleRows(row) : [])]);

function createNameCell(row, flat) {
  const cell = createElement("td");
  if (!flat) {
    const expander = cell.appendChild(createElement(row.children.length !== 0 ? "button" : "span", "expander"));
    cell.style.paddingLeft = `${28 + 18 * Math.min(row.depth, 24)}px`;
    if (row.children.length !== 0) {
      expander.setAttribute("aria-expanded", row.open);
      expander.setAttribute("aria-label", `Children of ${row.name}`);
      expander.onclick = () => {
        row.open = !row.open;
        drawTree();
      };
    }
  }
  const tags = [
    flat && !row.root.frameThread && row.root.name,
    ...row.flags,
    row.gpu && report.gpu_queues.length > 1 && getQueueName(row.gpu_queue),
  ];
  cell.append(createElement("span", "name", flat ? row.path : row.name), ...tags.filter(Boolean).map((tag) => createElement("span", "tag", tag)));
  return cell;
}

function createTableRow(row, flat) {
  if (!row.root) {
    const heading = createElement("td", "", row.name);
    heading.colSpan = columns.length;
    return createElement("tr", "thread", heading);
  }
  const cells = columns.slice(1).map(({ getValue, getText, meter }) => {
    const cell = createElement("td", getValue(row) == null ? "muted" : "", getText(row));
    if (meter && !row.single_shot && getValue(row) > report.frame.interval?.mean_ms / 50) {
      cell.className = "meter";
      cell.style.setProperty("--meter", `var(${meter})`);
      cell.style.setProperty("--share", Math.min(1, getValue(row) / report.frame.interval.mean_ms));
    }
    return cell;
  });
  return createElement("tr", "", createNameCell(row, flat), ...cells);
}

function drawTree() {
  const filterText = getElement("filter").value.toLowerCase();
  const flat = getElement("flat").checked || filterText !== "";
  const rows = flat
    ? sortRows(trees.flatMap(getDescendants).filter((row) => row.path.toLowerCase().includes(filterText)))
    : trees.flatMap((root) => (root.frameThread || root.children.length === 0 ? [] : [root]).concat(getVisibleRows(root)));
  getElement("tree").tBodies[0].replaceChildren(...rows.slice(0, maxRows).map((row) => createTableRow(row, flat)));
  getElement("tree-note").textContent = rows.length > maxRows
    ? `the first ${maxRows} of ${rows.length}; sort or filter to see others`
    : "means per frame; click a heading to sort";
}

function createHeadingCell(column) {
  const cell = createElement("th", "", createElement("button", "", column.title));
  cell.onclick = () => {
    sortOrder.descending = sortOrder.column === column ? !sortOrder.descending : column !== columns[0];
    sortOrder.column = column;
    for (const sibling of cell.parentNode.children) sibling.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", sortOrder.descending ? "descending" : "ascending");
    drawTree();
  };
  return cell;
}

getElement("tree").append(createElement("thead", "", createElement("tr", "", ...columns.map(createHeadingCell))), createElement("tbody"));
getElement("filter").oninput = getElement("flat").onchange = drawTree;
drawTree();

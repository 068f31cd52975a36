// The report's data, and the helpers that the other scripts share. Names from the capture are only
// ever inserted as text nodes.
const getElement = (id) => document.getElementById(id);
const report = JSON.parse(getElement("data").textContent);

/** Formats a time on a chart. The cards and tables use the strings in `report.display` instead. */
const formatChartMs = (value, decimals = 2) => (value == null ? "-" : `${value.toFixed(decimals)} ms`);

/** Returns a new `tag` element with the optional `className` and `children`. */
function createElement(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/** Shows `text` beside the pointer of `event`, or hides the tooltip if `text` is empty. */
function showTooltip(event, text) {
  const tooltip = getElement("tooltip");
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  const maxLeft = document.documentElement.clientWidth - tooltip.offsetWidth - 8;
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, maxLeft))}px`;
  tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 4)}px`;
}

/** Returns about `count` axis values from zero to `end`, in steps of 1, 2 or 5 times a power of 10. */
function getAxisTicks(end, count) {
  if (!(end > 0)) return [0];
  const unit = 10 ** Math.floor(Math.log10(end / count));
  const step = unit * [1, 2, 5, 10].find((factor) => unit * factor * count >= end * 0.999);
  return Array.from({ length: Math.floor(end / step) + 1 }, (_, n) => +(n * step).toPrecision(6));
}

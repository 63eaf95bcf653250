"use strict";
// Shared by the other scripts. Text from a capture reaches the page only through textContent and canvas.

const TEXTS = JSON.parse(document.getElementById("texts").textContent);
const BAR_HEIGHT = 68; // as scroll-padding-top in page.css
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];

function say(key, values = {}) {
  return TEXTS[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

function timeUnit(ns) {
  return TIME_UNITS.find(([size]) => Math.abs(ns) >= size * 0.9995) || TIME_UNITS[3];
}

function formatDuration(ns) {
  if (!ns) return "0";
  const [size, unit] = timeUnit(ns);
  const number = Math.abs(ns / size);
  return `${(ns / size).toFixed(size === 1 || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2)} ${unit}`;
}

/** A time in the unit that suits `scale`, with the digits to tell apart times that lie `step` apart. */
function formatTime(ns, step, scale = ns) {
  const [size, unit] = timeUnit(scale);
  return `${(ns / size).toFixed(clamp(Math.ceil(Math.log10(size / step) - 1e-9), 0, 9))} ${unit}`;
}

function formatShare(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`;
}

function formatCount(count) {
  return count.toLocaleString("en");
}

/** How much of the element is on the screen, below the bar at the top. */
function visibleHeight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, BAR_HEIGHT);
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

function hash(text) {
  let value = 7;
  for (let i = 0; i < text.length; i++) value = (value * 31 + text.charCodeAt(i)) >>> 0;
  return value;
}

/** "vllm/v1/core.py(12): step" reads "step (core.py)", so that a narrow box still names the function. */
function shortName(name) {
  const frame = /([^/\\]+)\(\d+\): (.+)$/.exec(name);
  return frame ? `${frame[2]} (${frame[1]})` : name;
}

function embeddedData(element) {
  return JSON.parse(element.querySelector('script[type="application/json"]').textContent);
}

function showTip(event, title, detail) {
  const tip = document.getElementById("tip");
  tip.firstElementChild.textContent = title;
  tip.lastElementChild.textContent = detail;
  tip.hidden = false;
  const below = event.clientY + 18 + tip.offsetHeight < innerHeight;
  tip.style.left = `${clamp(event.clientX + 12, 4, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${below ? event.clientY + 18 : event.clientY - tip.offsetHeight - 10}px`;
}

function hideTip() {
  document.getElementById("tip").hidden = true;
}

// A zoomable timeline: its lanes and the part of time that it shows.

const TALLEST = 660;
const SHORTEST_VIEW = 20;
const FEWEST_BINS = 150;
const POINT_MARGIN = 500e3; // around a place that has no length
const MARKER_COLOUR = "#8b5cf6";

function unpackRow(packed) {
  const count = packed.length / 3;
  const row = { start: new Float64Array(count), end: new Float64Array(count), name: new Int32Array(count) };
  for (let i = 0, time = 0; i < count; i++) {
    row.start[i] = time += packed[3 * i];
    row.end[i] = time += packed[3 * i + 1];
    row.name[i] = packed[3 * i + 2];
  }
  return row;
}

/** Markers that overlap get rows of their own. Their names join those of the slices. */
function markersLane(data) {
  const rows = [];
  for (const { name, note, start, end } of data.markers) {
    let row = rows.find((each) => each.end.at(-1) < start);
    if (!row) rows.push((row = { start: [], end: [], name: [], notes: [] }));
    data.colour[data.names.length] = MARKER_COLOUR;
    Object.entries({ start, end, name: data.names.push(name) - 1, notes: note }).forEach(([key, value]) => row[key].push(value));
  }
  return { kind: "markers", title: say("markers"), subtitle: "", open: true, rows };
}

class Timeline {
  /** `key` tells its part of the address from that of another timeline on the page. */
  constructor(element, key) {
    this.element = element;
    this.data = embeddedData(element);
    this.windows = this.data.windows;
    this.whole = this.windows[0];
    this.group = [this]; // timelines that move together
    this.scroller = element.querySelector(".lanes");
    this.canvas = this.scroller.querySelector("canvas");
    this.minimap = element.querySelector(".minimap");
    for (const lane of this.data.lanes) lane.rows = lane.rows.map(unpackRow);
    this.lanes = this.data.use ? [{ kind: "use", title: say("useLane"), subtitle: "", rows: [] }] : [];
    this.lanes.push(...(this.data.markers?.length ? [markersLane(this.data)] : []), ...this.data.lanes);
    addressParts.push({ element, save: (params) => this.save(params), load: (params) => this.load(params) });
    this.selection = new SliceSelection(this, key);
    this.input = new TimelineInput(this);
    new ResizeObserver(() => this.canvas.clientWidth === this.drawnWidth || this.draw()).observe(this.canvas);
    this.open(element.dataset.first);
  }

  save(params) {
    const inMs = (ns) => Math.round(ns) / 1e6;
    if (!this.opened) params.set("view", `${inMs(this.view.start)}:${inMs(this.view.end)}`);
    else if (this.opened !== this.group[0].element.dataset.first) params.set("window", this.opened);
  }

  load(params) {
    const [start, end] = (params.get("view") ?? "").split(":").map((ms) => ms * 1e6);
    if (start < end) this.jump(start, end);
    else this.open(params.get("window") ?? this.group[0].element.dataset.first);
  }

  get gutter() {
    return this.canvas.clientWidth < 640 ? 92 : 190;
  }

  open(key) {
    const { start, end } = this.windows.find((window) => window.key === key) || this.whole;
    const same = this.group.flatMap((timeline) => timeline.windows.filter((window) => window.key === key));
    this.jump(Math.min(start, ...same.map((w) => w.start)), Math.max(end, ...same.map((w) => w.end)));
    this.markOpen(key);
  }

  /** Rows that are empty here are put away; while the view only moves, rows are added and none vanish. */
  jump(start, end) {
    for (const timeline of this.group) timeline.rowsInUse = new Set();
    this.show(start, end);
  }

  show(start, end) {
    const low = Math.min(...this.group.map((timeline) => timeline.whole.start));
    const high = Math.max(...this.group.map((timeline) => timeline.whole.end));
    const length = Math.min(Math.max(end - start, SHORTEST_VIEW), high - low);
    start = clamp(start, low, high - length);
    for (const timeline of this.group) {
      timeline.view = { start, end: start + length };
      timeline.refresh();
    }
    this.markOpen("");
    hideTip();
  }

  markOpen(key) {
    for (const timeline of this.group) {
      timeline.opened = key;
      for (const button of timeline.element.querySelectorAll("[data-window]")) {
        button.setAttribute("aria-pressed", button.dataset.window === key);
      }
    }
  }

  zoom(factor, at = 0.5) {
    const { start, end } = this.view;
    const pivot = start + (end - start) * at;
    const length = Math.max((end - start) * factor, SHORTEST_VIEW);
    this.show(pivot - length * at, pivot + length * (1 - at));
  }

  pan(share) {
    const shift = (this.view.end - this.view.start) * share;
    this.show(this.view.start + shift, this.view.end + shift);
  }

  refresh() {
    const { view, element } = this;
    this.arrange();
    const [start, end] = [Math.max(view.start, this.whole.start), Math.min(view.end, this.whole.end)];
    const holding = this.windows.filter((window) => window.start <= start + 1 && window.end >= end - 1);
    const best = holding.reduce((a, b) => (b.cut < a.cut ? b : a), this.whole);
    const duration = formatDuration(view.end - view.start);
    element.querySelector(".status").textContent = `${say("showing", { duration })} ${best.note}`;
    Object.assign(element.dataset, { start: Math.round(view.start), end: Math.round(view.end) });
    this.drawSoon();
  }

  drawSoon() {
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  arrange() {
    const inView = (row) => row.start[firstAfter(row.end, this.view.start - 1)] <= this.view.end;
    let top = LANE_GAP / 2;
    this.layout = [];
    for (const lane of this.lanes) {
      for (const row of lane.rows) if (inView(row)) this.rowsInUse.add(row);
      const rows = lane.rows.filter((row) => this.rowsInUse.has(row)).slice(0, lane.open ? undefined : 1);
      if (lane.kind === "use" && this.useIsFineEnough()) this.rowsInUse.add(lane);
      if (!rows.length && !this.rowsInUse.has(lane)) continue;
      const height = (rows.length * ROW || USE_HEIGHT) + LANE_GAP;
      this.layout.push({ lane, rows, top, height });
      top += height;
    }
    const tallest = Math.min(this.element.dataset.group ? TALLEST / 2 : TALLEST, Math.max(innerHeight * 0.6, 240));
    const height = Math.min(AXIS + top, tallest);
    this.scroller.style.height = this.canvas.style.height = `${height}px`;
    this.scroller.lastElementChild.style.height = `${AXIS + top - height}px`;
  }

  useIsFineEnough() {
    const { start, end, computing } = this.data.use;
    return ((this.view.end - this.view.start) / (end - start)) * computing.length > FEWEST_BINS;
  }

  draw() {
    this.frame = 0;
    this.drawnWidth = this.canvas.clientWidth;
    if (!this.drawnWidth) return;
    new Painter(this, this.minimap, 0).minimap();
    new Painter(this, this.canvas, this.gutter).lanes(this.scroller.scrollTop);
  }

  /** The mean shares of computing and of exposed communication. */
  useBetween(from, to) {
    const { use } = this.data;
    const count = use.computing.length;
    const bin = (time) => clamp(Math.floor(((time - use.start) / (use.end - use.start)) * count), 0, count - 1);
    const [first, stop] = [bin(from), Math.max(bin(to), bin(from) + 1)];
    const mean = (values) => values.slice(first, stop).reduce((a, b) => a + b) / (stop - first) / 1000;
    return [mean(use.computing), mean(use.communication)];
  }

  showSpan(start, end) {
    const margin = end > start ? Math.max((end - start) / 6, 500) : POINT_MARGIN;
    this.jump(start - margin, end + margin);
  }

  centreOn(time, length) {
    this.show(time - length / 2, time + length / 2);
  }

  fold(lane) {
    lane.open = !lane.open;
    this.refresh();
  }

  /** Unfolds, moves and scrolls no more than it takes to see the slice. */
  reveal({ lane, row, start, end }) {
    const { view, scroller } = this;
    if (end < view.start || start > view.end) this.centreOn(start, view.end - view.start);
    this.rowsInUse.add(row);
    this.arrange();
    if (this.topOf(row) === undefined) this.fold(lane);
    const top = this.topOf(row);
    scroller.scrollTop = clamp(scroller.scrollTop, AXIS + top + 2 * ROW - scroller.clientHeight, top);
  }

  /** Below the axis, before scrolling. Undefined for a row that is not shown. */
  topOf(row) {
    const placed = this.layout.find(({ rows }) => rows.includes(row));
    return placed && placed.top + placed.rows.indexOf(row) * ROW;
  }
}

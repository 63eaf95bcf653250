// A zoomable timeline: its state, and the mouse, touch and keys that change it.

const TALLEST = 660;
const SHORTEST_VIEW = 20;
const FEWEST_BINS = 150;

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

class Timeline {
  constructor(element) {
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
    this.lanes.push(...this.data.lanes);
    this.listen();
    this.open(element.dataset.first);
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
  }

  markOpen(key) {
    for (const { element } of this.group) {
      for (const button of element.querySelectorAll("[data-window]")) {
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
    const inView = (row) => row.start[firstAfter(row.end, this.view.start)] < this.view.end;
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
    const tallest = this.element.dataset.group ? TALLEST / 2 : TALLEST;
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

  /** What lies under the pointer. */
  locate(event) {
    const box = this.canvas.getBoundingClientRect();
    const at = (event.clientX - box.left - this.gutter) / (box.width - this.gutter);
    const length = this.view.end - this.view.start;
    const [time, slack] = [this.view.start + at * length, (2 * length) / box.width];
    const y = event.clientY - box.top - AXIS;
    const offset = y + this.scroller.scrollTop;
    const placed = y < 0 ? undefined : this.layout.find(({ top, height }) => offset >= top && offset < top + height);
    const row = at < 0 ? undefined : placed?.rows[Math.floor((offset - placed.top) / ROW)];
    const index = row && [0, slack].map((d) => firstAfter(row.end, time - d)).find((i, n) => row.start[i] <= time + n * slack);
    const slice = index === undefined ? undefined : { start: row.start[index], end: row.end[index], name: row.name[index] };
    return { at, time, lane: placed?.lane, slice };
  }

  hover(event) {
    const { at, time, lane, slice } = this.locate(event);
    const { use, names } = this.data;
    this.pointer = clamp(at, 0, 1);
    this.canvas.style.cursor = at < 0 ? (lane?.rows.length > 1 ? "pointer" : "default") : "";
    if (slice) {
      const length = slice.end - slice.start;
      const start = formatTime(slice.start, Math.max(length / 100, 1));
      showTip(event, names[slice.name], say("sliceTimes", { duration: formatDuration(length), start }));
    } else if (lane && at < 0) showTip(event, lane.title, lane.subtitle);
    else if (lane?.kind === "use" && time >= use.start && time < use.end) {
      const [computing, communication] = this.useBetween(time, time).map(formatShare);
      showTip(event, lane.title, say("useAt", { computing, communication }));
    } else hideTip();
  }

  showSpan(start, end) {
    const margin = Math.max((end - start) / 6, 500);
    this.jump(start - margin, end + margin);
  }

  listen() {
    const { canvas, minimap, scroller } = this;
    const dragging = (target, onMove) => {
      target.addEventListener("pointerdown", (event) => {
        target.setPointerCapture(event.pointerId);
        this.dragX = event.clientX;
      });
      target.addEventListener("pointermove", (event) => {
        if (!target.hasPointerCapture(event.pointerId) || !event.isPrimary) return;
        onMove(event, event.clientX - this.dragX);
        this.dragX = event.clientX;
      });
    };
    const centre = (event) => {
      const box = minimap.getBoundingClientRect();
      const time = this.whole.start + ((event.clientX - box.left) / box.width) * (this.whole.end - this.whole.start);
      const half = (this.view.end - this.view.start) / 2;
      this.show(time - half, time + half);
    };
    dragging(canvas, (_, moved) => this.pan(-moved / (canvas.clientWidth - this.gutter)));
    dragging(minimap, centre);
    minimap.addEventListener("pointerdown", centre);
    canvas.addEventListener("pointermove", (event) => this.hover(event));
    canvas.addEventListener("pointerleave", () => {
      this.pointer = undefined;
      hideTip();
    });
    canvas.addEventListener("click", (event) => {
      const { at, lane } = this.locate(event);
      if (at >= 0 || !lane) return;
      lane.open = !lane.open;
      this.refresh();
    });
    canvas.addEventListener("dblclick", (event) => {
      const { slice } = this.locate(event);
      if (slice) this.showSpan(slice.start, slice.end);
    });
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    scroller.addEventListener("keydown", (event) => this.key(event));
    scroller.addEventListener("scroll", () => this.drawSoon());
    new ResizeObserver(() => canvas.clientWidth === this.drawnWidth || this.draw()).observe(canvas);
    for (const button of this.element.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.zoom(Number(button.dataset.zoom)));
    }
  }

  /** The plain wheel keeps scrolling the page. A pinch on a touchpad arrives with ctrlKey set. */
  wheel(event) {
    const pixels = event.deltaMode ? 30 : 1;
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(clamp(event.deltaY * pixels, -60, 60) / 120), clamp(this.locate(event).at, 0, 1));
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.pan(((event.deltaX || event.deltaY) * pixels) / this.canvas.clientWidth);
    } else return;
    event.preventDefault();
  }

  key(event) {
    const action = {
      w: () => this.zoom(0.7, this.pointer),
      s: () => this.zoom(1 / 0.7, this.pointer),
      a: () => this.pan(-0.15),
      d: () => this.pan(0.15),
      arrowleft: () => this.pan(-0.15),
      arrowright: () => this.pan(0.15),
      0: () => this.open("whole"),
    }[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

// Drawing a timeline. `timeline.js` holds its state.

const ROW = 18;
const AXIS = 24;
const USE_HEIGHT = 40;
const LANE_GAP = 6;
const LANE_HUES = { python: 215, framework: 262, queue: 190, runtime: 25, gc: 40, frontend: 320, other: 90 };

/** The first index whose value is above `time`. */
function firstAfter(sorted, time) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

class Painter {
  constructor(timeline, canvas, gutter) {
    const ratio = Math.max(devicePixelRatio, 1);
    const style = getComputedStyle(canvas);
    Object.assign(this, { timeline, gutter, width: canvas.clientWidth, height: canvas.clientHeight });
    canvas.width = Math.round(this.width * ratio);
    canvas.height = Math.round(this.height * ratio);
    this.context = canvas.getContext("2d");
    this.context.scale(ratio, ratio);
    this.context.textBaseline = "middle";
    this.context.font = `11px ${style.fontFamily}`;
    const read = (name) => style.getPropertyValue(`--${name}`).trim();
    this.theme = Object.fromEntries(["surface", "inset", "text", "muted", "line", "accent"].map((n) => [n, read(n)]));
    this.dark = read("dark") === "1";
  }

  scaleTo(start, end) {
    Object.assign(this, { start, end, scale: (this.width - this.gutter) / (end - start) });
  }

  x(time) {
    return this.gutter + (clamp(time, this.start, this.end) - this.start) * this.scale;
  }

  fill(colour, x, y, width, height, alpha = 1) {
    this.context.globalAlpha = alpha;
    this.context.fillStyle = colour;
    this.context.fillRect(x, y, width, height);
    this.context.globalAlpha = 1;
  }

  label(text, colour, x, y, room) {
    const width = this.context.measureText(text).width;
    if (width > room) {
      const fitting = Math.floor((text.length * room) / width) - 2;
      if (fitting < 2) return;
      text = `${text.slice(0, fitting)}…`;
    }
    this.context.fillStyle = colour;
    this.context.fillText(text, x, y, room);
  }

  /** The whole capture, with the windows of detail and the part in view. */
  minimap() {
    const { whole, windows, view, data } = this.timeline;
    this.scaleTo(whole.start, whole.end);
    if (data.use) this.use(8, this.height - 8);
    else if (data.lanes.length) this.row(data.lanes[0], data.lanes[0].rows[0], this.height - ROW - 6);
    for (const { start, end } of windows.slice(1)) {
      this.fill(this.theme.accent, this.x(start), 0, Math.max(this.x(end) - this.x(start), 3), 4);
    }
    const [left, right] = [this.x(view.start), Math.max(this.x(view.end), this.x(view.start) + 2)];
    this.fill(this.theme.surface, 0, 5, left, this.height, 0.55);
    this.fill(this.theme.surface, right, 5, this.width, this.height, 0.55);
    this.context.strokeStyle = this.theme.accent;
    this.context.strokeRect(left + 0.5, 5.5, right - left - 1, this.height - 6);
  }

  lanes(scroll) {
    const { view, layout } = this.timeline;
    this.scaleTo(view.start, view.end);
    this.fill(this.theme.surface, 0, 0, this.width, this.height);
    this.hatchOutline();
    const ticks = this.ticks();
    for (const { x } of ticks) this.fill(this.theme.line, Math.round(x), AXIS, 1, this.height, 0.6);
    for (const { lane, rows, top, height } of layout) {
      const y = AXIS + top - scroll;
      if (y > this.height || y + height < AXIS) continue;
      if (lane.kind === "use") this.use(y, USE_HEIGHT);
      rows.forEach((row, depth) => {
        const rowTop = y + depth * ROW;
        if (rowTop > AXIS - ROW && rowTop < this.height) lane.kind === "markers" ? this.markers(row, rowTop) : this.row(lane, row, rowTop);
      });
      this.laneTitle(lane, clamp(AXIS + 2, y, y + height - ROW - LANE_GAP));
      this.fill(this.theme.line, 0, y + height - LANE_GAP / 2 - 1, this.width, 1);
    }
    this.outline(this.timeline.selection.slice, scroll);
    this.fill(this.theme.inset, 0, 0, this.width, AXIS);
    this.fill(this.theme.line, this.gutter - 1, 0, 1, this.height);
    for (const { x, text } of ticks) {
      this.fill(this.theme.muted, Math.round(x), AXIS - 6, 1, 6);
      if (x + this.context.measureText(text).width + 6 < this.width) this.label(text, this.theme.muted, x + 4, 12, 200);
    }
  }

  outline(slice, scroll) {
    const top = slice && this.timeline.topOf(slice.row);
    if (top === undefined || slice.end < this.start || slice.start > this.end) return;
    Object.assign(this.context, { strokeStyle: this.theme.text, lineWidth: 2 });
    this.context.strokeRect(this.x(slice.start), AXIS + top - scroll, Math.max(this.x(slice.end) - this.x(slice.start), 2), ROW - 1);
  }

  /** A marker may be a mere point, so its name runs on up to the next one. */
  markers(row, y) {
    row.start.forEach((start, i) => {
      if (row.end[i] < this.start || start > this.end) return;
      const left = this.x(start);
      this.fill(MARKER_COLOUR, left, y, this.x(row.end[i]) - left, ROW - 1, 0.3);
      this.fill(MARKER_COLOUR, left, y, 3, ROW - 1);
      const room = this.x(row.start[i + 1] ?? Infinity) - left - 10;
      this.label(this.timeline.data.names[row.name[i]], this.theme.text, left + 7, y + ROW / 2, room);
    });
  }

  ticks() {
    const least = (this.width < 640 ? 70 : 110) / this.scale;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = Math.max([1, 2, 5, 10].find((factor) => factor * power >= least) * power, 1);
    const largest = Math.max(Math.abs(this.start), Math.abs(this.end));
    const ticks = [];
    for (let count = Math.ceil(this.start / step); count * step < this.end && ticks.length < 50; count++) {
      ticks.push({ x: this.x(count * step), text: formatTime(count * step, step, largest) });
    }
    return ticks;
  }

  /** Without this, a stretch whose slices were left out would look idle. */
  hatchOutline() {
    const { context, timeline } = this;
    if (timeline.whole.complete) return;
    context.strokeStyle = this.theme.line;
    context.beginPath();
    for (let x = this.gutter - this.height; x < this.width; x += 9) {
      context.moveTo(x, this.height);
      context.lineTo(x + this.height, 0);
    }
    context.stroke();
    this.fill(this.theme.surface, 0, 0, this.gutter, this.height);
    for (const { start, end } of timeline.windows.filter((window) => window.complete)) {
      this.fill(this.theme.surface, this.x(start), 0, this.x(end) - this.x(start), this.height);
    }
  }

  laneTitle(lane, y) {
    const title = (lane.rows.length > 1 ? (lane.open ? "▾ " : "▸ ") : "") + lane.title;
    const taken = this.context.measureText(title).width + 14;
    this.label(title, this.theme.text, 8, y + ROW / 2, this.gutter - 12);
    if (this.gutter - taken > 44) this.label(lane.subtitle, this.theme.muted, taken, y + ROW / 2, this.gutter - taken - 6);
  }

  use(y, height) {
    const { use } = this.timeline.data;
    const colours = this.timeline.element.dataset;
    this.fill(colours.idle, this.x(use.start), y, this.x(use.end) - this.x(use.start), height, 0.22);
    for (let x = Math.floor(this.x(use.start)); x < this.x(use.end); x++) {
      const time = this.start + (x - this.gutter) / this.scale;
      const [computing, communication] = this.timeline.useBetween(time, time + 1 / this.scale);
      this.fill(colours.computing, x, y + height * (1 - computing), 1, height * computing);
      this.fill(colours.communication, x, y + height * (1 - computing - communication), 1, height * communication);
    }
  }

  /** Wide slices get a box. Narrow ones shade their pixel by how much of it they fill. */
  row(lane, row, y) {
    let [pixel, filled, widest, name] = [-1, 0, -1, 0];
    const flush = () => {
      if (pixel >= 0) this.fill(this.colours(lane, name)[2], pixel, y, 1, ROW - 1, clamp(0.3 + filled * 0.6, 0, 1));
      [pixel, filled, widest] = [-1, 0, -1];
    };
    for (let i = firstAfter(row.end, this.start); i < row.start.length && row.start[i] < this.end; i++) {
      const left = this.x(row.start[i]);
      const width = this.x(row.end[i]) - left;
      if (width < 1) {
        if (Math.floor(left) !== pixel) flush();
        pixel = Math.floor(left);
        filled += width;
        if (width > widest) [widest, name] = [width, row.name[i]];
        continue;
      }
      flush();
      const [fill, ink, strong] = this.colours(lane, row.name[i]);
      this.fill(width > 4 ? fill : strong, left, y, width > 4 ? width - 0.6 : width, ROW - 1);
      if (width > 28) this.label(shortName(this.timeline.data.names[row.name[i]]), ink, left + 4, y + ROW / 2, width - 8);
    }
    flush();
  }

  /** The fill of a slice, the colour of text on it, and a stronger fill for when it is a mere line. */
  colours(lane, name) {
    const { colour, names } = this.timeline.data;
    if (this.timeline.selection.matching?.[name] === false) return [this.theme.inset, this.theme.muted, this.theme.line];
    if (colour[name]) {
      const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour[name].slice(at, at + 2), 16));
      return [colour[name], 0.3 * red + 0.59 * green + 0.11 * blue > 135 ? "#14181f" : "#fff", colour[name]];
    }
    const seed = hash(names[name]);
    const hue = LANE_HUES[lane.kind] + (seed % 36) - 18;
    const shade = (seed >> 6) & 7;
    const fill = this.dark ? `hsl(${hue},32%,${30 + shade}%)` : `hsl(${hue},52%,${76 + shade}%)`;
    return [fill, this.theme.text, `hsl(${hue},48%,${this.dark ? 52 : 60}%)`];
  }
}

// The chosen slice of a timeline: its details, moving on from it, and finding one by name, step or time.

const STEP_QUERY = /^(?:step|#|第) ?([\d,]+) ?步?$/;
const TIME_QUERY = /^(-?[\d,]*\.?\d+) ?(ns|us|μs|ms|s)$/;
const RANGE_QUERY = /^(-?\d+(?:\.\d+)?):(-?\d+(?:\.\d+)?)$/; // in ms, as for --range
const UNIT_NS = { ns: 1, us: 1e3, μs: 1e3, ms: 1e6, s: 1e9 };

function sliceAt(lane, row, index) {
  return index in row.start ? { lane, row, index, start: row.start[index], end: row.end[index], name: row.name[index] } : undefined;
}

function distanceTo(slice, time) {
  return Math.max(slice.start - time, time - slice.end, 0);
}

function nearestSlice(lane, row, time) {
  const after = firstAfter(row.end, time);
  const near = [after, after - 1].map((index) => sliceAt(lane, row, index)).filter(Boolean);
  return near.sort((a, b) => distanceTo(a, time) - distanceTo(b, time))[0];
}

class SliceSelection {
  constructor(timeline, key) {
    this.timeline = timeline;
    this.details = new Details(timeline.scroller, () => this.choose(undefined));
    this.input = timeline.element.querySelector("input");
    this.count = timeline.element.querySelector(".found");
    this.matching = null; // by name, whether it matches the search
    searchBox(this.input, `find${key}`, () => this.search());
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.isComposing) this.find(event.shiftKey ? -1 : 1);
    });
    addressParts.push({
      element: timeline.element,
      save: (params) => this.slice && params.set(`slice${key}`, this.address()),
      load: (params) => this.load(params.get(`slice${key}`)),
    });
  }

  address() {
    const { lane, row, index } = this.slice;
    return [this.timeline.lanes.indexOf(lane), lane.rows.indexOf(row), index].join(".");
  }

  load(address) {
    const [number, depth, index] = (address ?? "").split(".").map(Number);
    const lane = this.timeline.lanes[number];
    this.set(lane?.rows[depth] && sliceAt(lane, lane.rows[depth], index));
  }

  describe({ lane, row, index, start, end, name }) {
    const values = { duration: formatDuration(end - start), start: formatTime(start, clamp((end - start) / 100, 1, 1000)) };
    const place = [lane.title, lane.subtitle].filter(Boolean).join(" · ");
    return [this.timeline.data.names[name], [say("sliceTimes", values), row.notes?.[index], place]];
  }

  choose(slice) {
    navigate(this.timeline.element, () => this.set(slice), "timeline");
    if (slice) this.uncover();
  }

  uncover() {
    const { canvas, scroller } = this.timeline;
    const top = canvas.getBoundingClientRect().top + AXIS + this.timeline.topOf(this.slice.row) - scroller.scrollTop;
    this.details.uncover({ top, bottom: top + ROW });
  }

  set(slice) {
    const { timeline } = this;
    this.slice = slice;
    if (slice) {
      this.details.show(...this.describe(slice), [say("zoomToThis"), () => this.zoomTo()]);
      timeline.reveal(slice);
    } else this.details.hide();
    timeline.drawSoon();
  }

  zoomTo() {
    if (this.slice) navigate(this.timeline.element, () => this.timeline.showSpan(this.slice.start, this.slice.end));
  }

  /** The middle of its part in view, as a share of the view. */
  placeInView() {
    const { start, end } = this.timeline.view;
    if (!this.slice || this.slice.end < start || this.slice.start > end) return 0.5;
    return ((Math.max(this.slice.start, start) + Math.min(this.slice.end, end)) / 2 - start) / (end - start);
  }

  stepAlong(direction) {
    if (!this.slice) return this.stepAcross(1);
    this.choose(sliceAt(this.slice.lane, this.slice.row, this.slice.index + direction) ?? this.slice);
  }

  stepAcross(direction) {
    const { layout, view } = this.timeline;
    const time = view.start + this.placeInView() * (view.end - view.start);
    const rows = layout.flatMap(({ lane, rows }) => rows.map((row) => nearestSlice(lane, row, time)));
    const inView = rows.filter((slice) => slice.row === this.slice?.row || (slice.end >= view.start && slice.start <= view.end));
    const current = inView.findIndex((slice) => slice.row === this.slice?.row);
    this.choose(inView[current < 0 ? 0 : current + direction] ?? this.slice);
  }

  foldLane() {
    if (!this.slice) return;
    const { lane, start } = this.slice;
    this.choose(nearestSlice(lane, lane.rows.find((row) => this.timeline.rowsInUse.has(row)), start));
    this.timeline.fold(lane);
  }

  search() {
    const { data, lanes } = this.timeline;
    const query = folded(this.input.value);
    const step = STEP_QUERY.exec(query)?.[1].replaceAll(",", "");
    const stepNames = new Set(lanes.find((lane) => lane.kind === "steps")?.rows[0].name);
    const test = matcher(this.input.value);
    const goesToTime = TIME_QUERY.test(query) || RANGE_QUERY.test(query);
    this.texts ??= data.names.map((name) => spellings(name, shortName(name)));
    this.matching = !query || goesToTime ? null : data.names.map((name, number) =>
      step ? stepNames.has(number) && name.endsWith(` ${step}`) : test(this.texts[number]));
    this.matches = [];
    for (const lane of this.matching ? lanes : []) {
      for (const row of lane.rows) {
        row.name.forEach((name, index) => this.matching[name] && this.matches.push(sliceAt(lane, row, index)));
      }
    }
    this.matches.sort((a, b) => a.start - b.start);
    this.count.textContent = goesToTime ? say("enterToGo") : query && say("found", { count: formatCount(this.matches.length) });
    this.timeline.drawSoon();
  }

  find(direction) {
    const { timeline, matches = [] } = this;
    const query = folded(this.input.value);
    const [time, range] = [TIME_QUERY.exec(query), RANGE_QUERY.exec(query)];
    if (time) return this.goToTime(Number(time[1].replaceAll(",", "")) * UNIT_NS[time[2]]);
    if (range) return this.goToTime(range[1] * 1e6, range[2] * 1e6);
    if (!matches.length) return;
    const current = matches.findIndex(({ row, index }) => row === this.slice?.row && index === this.slice.index);
    const first = Math.max(matches.findIndex(({ end }) => end >= timeline.view.start), 0);
    const next = current < 0 ? first : (current + direction + matches.length) % matches.length;
    const slice = matches[next];
    const [length, shown] = [slice.end - slice.start, timeline.view.end - timeline.view.start];
    this.count.textContent = say("foundAt", { number: formatCount(next + 1), count: formatCount(matches.length) });
    navigate(timeline.element, () => {
      if (slice.lane.kind === "steps" || length < shown / 200) timeline.showSpan(slice.start, slice.end);
      this.set(slice);
    }, "timeline");
    this.uncover();
  }

  goToTime(start, end = start) {
    const { timeline } = this;
    const { whole, view } = timeline;
    if (end < whole.start || start > whole.end || end < start) {
      this.count.textContent = say("outside", { start: formatTime(whole.start, 1e3, 1e6), end: formatTime(whole.end, 1e3, 1e6) });
    } else if (end > start) navigate(timeline.element, () => timeline.jump(start, end));
    else navigate(timeline.element, () => timeline.centreOn(start, Math.min(view.end - view.start, (whole.end - whole.start) / 10)));
  }
}

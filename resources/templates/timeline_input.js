// The mouse, the fingers and the keys of a timeline.

const DRAG_PIXELS = 4; // less than this is still a click
const REACH_PIXELS = { mouse: 2, touch: 10, pen: 4 };

class TimelineInput {
  constructor(timeline) {
    const { canvas, minimap, scroller, element } = (this.timeline = timeline);
    this.pointers = new Map(); // the x of each that is down
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => (this.pointers.has(event.pointerId) ? this.drag(event) : this.hover(event)));
    for (const name of ["pointerup", "pointercancel"]) {
      canvas.addEventListener(name, (event) => this.pointers.delete(event.pointerId));
    }
    canvas.addEventListener("pointerleave", () => {
      this.at = undefined;
      hideTip();
    });
    // Two fingers are ours; one that moves up or down still scrolls.
    canvas.addEventListener("touchmove", (event) => event.touches.length > 1 && event.cancelable && event.preventDefault(), { passive: false });
    canvas.addEventListener("click", (event) => this.click(event));
    canvas.addEventListener("dblclick", () => timeline.selection.zoomTo());
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    minimap.addEventListener("pointerdown", (event) => {
      minimap.setPointerCapture(event.pointerId);
      this.centre(event);
    });
    minimap.addEventListener("pointermove", (event) => minimap.hasPointerCapture(event.pointerId) && this.centre(event));
    scroller.addEventListener("keydown", (event) => this.selectionKey(event));
    scroller.addEventListener("scroll", () => {
      hideTip();
      timeline.drawSoon();
    });
    for (const button of element.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.move(() => timeline.zoom(Number(button.dataset.zoom))));
    }
  }

  move(change) {
    navigate(this.timeline.element, change, "timeline");
  }

  /** What lies under the pointer. `at` is its share of the view, and negative over the lanes' names. */
  locate(event, reach = REACH_PIXELS.mouse) {
    const { canvas, gutter, view, layout, scroller } = this.timeline;
    const box = canvas.getBoundingClientRect();
    const at = (event.clientX - box.left - gutter) / (box.width - gutter);
    const length = view.end - view.start;
    const time = view.start + at * length;
    const y = event.clientY - box.top - AXIS;
    const offset = y + scroller.scrollTop;
    const placed = y < 0 ? undefined : layout.find(({ top, height }) => offset >= top && offset < top + height);
    const row = at < 0 ? undefined : placed?.rows[Math.floor((offset - placed.top) / ROW)];
    const slice = row && nearestSlice(placed.lane, row, time);
    const slack = (reach * length) / (box.width - gutter);
    return { at, time, lane: placed?.lane, slice: slice && distanceTo(slice, time) <= slack ? slice : undefined };
  }

  /** A title and lines, or nothing. */
  describe({ at, time, lane, slice }) {
    const { use } = this.timeline.data;
    if (slice) return this.timeline.selection.describe(slice);
    if (lane && at < 0) return [lane.title, [lane.subtitle]];
    if (lane?.kind !== "use" || time < use.start || time >= use.end) return undefined;
    const [computing, communication] = this.timeline.useBetween(time, time).map(formatShare);
    return [lane.title, [say("useAt", { computing, communication })]];
  }

  hover(event) {
    const found = this.locate(event);
    const words = event.pointerType !== "touch" && this.describe(found);
    this.at = clamp(found.at, 0, 1);
    this.timeline.canvas.style.cursor = found.at < 0 ? (found.lane?.rows.length > 1 ? "pointer" : "default") : "";
    if (words) showTip(event, words[0], words[1][0]);
    else hideTip();
  }

  press(event) {
    this.timeline.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, event.clientX);
    this.dragged = this.pointers.size > 1;
    this.reach = REACH_PIXELS[event.pointerType];
  }

  /** One pointer moves the view. With two, the time under the one that rests stays where it is. */
  drag(event) {
    const { timeline } = this;
    const [from, to] = [this.pointers.get(event.pointerId), event.clientX];
    if (!this.dragged && Math.abs(to - from) < DRAG_PIXELS) return;
    this.dragged = true;
    this.pointers.set(event.pointerId, to);
    const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other === undefined) return this.move(() => timeline.pan((from - to) / (timeline.canvas.clientWidth - timeline.gutter)));
    const apart = (x) => Math.max(Math.abs(x - other), 20);
    this.move(() => timeline.zoom(apart(from) / apart(to), this.locate({ clientX: other, clientY: 0 }).at));
  }

  click(event) {
    const { selection } = this.timeline;
    const found = this.locate(event, this.reach);
    if (this.dragged || (event.detail > 1 && found.at >= 0)) return; // the first click may have scrolled
    if (found.at < 0 && found.lane) this.timeline.fold(found.lane);
    const words = this.describe(found);
    selection.choose(found.slice);
    if (words && !found.slice && (found.at >= 0 || found.lane.rows.length < 2)) selection.details.show(...words);
  }

  centre(event) {
    const { minimap, whole, view } = this.timeline;
    const box = minimap.getBoundingClientRect();
    const time = whole.start + ((event.clientX - box.left) / box.width) * (whole.end - whole.start);
    this.move(() => this.timeline.centreOn(time, view.end - view.start));
  }

  /** The plain wheel keeps scrolling the page. A pinch on a touchpad arrives with ctrlKey set. */
  wheel(event) {
    const { timeline } = this;
    const pixels = event.deltaMode ? 30 : 1;
    if (event.ctrlKey || event.metaKey) {
      const factor = Math.exp(clamp(event.deltaY * pixels, -60, 60) / 120);
      this.move(() => timeline.zoom(factor, clamp(this.locate(event).at, 0, 1)));
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.move(() => timeline.pan(((event.deltaX || event.deltaY) * pixels) / timeline.canvas.clientWidth));
    } else return;
    event.preventDefault();
  }

  /** These need no focus: the page hands them to the timeline in sight. */
  viewKey(event) {
    const { timeline } = this;
    const at = this.at ?? timeline.selection.placeInView();
    const action = {
      w: () => timeline.zoom(0.7, at),
      s: () => timeline.zoom(1 / 0.7, at),
      a: () => timeline.pan(-0.15),
      d: () => timeline.pan(0.15),
      0: () => timeline.open("whole"),
    }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    this.move(action);
  }

  selectionKey(event) {
    const { selection } = this.timeline;
    const action = {
      ArrowLeft: () => selection.stepAlong(-1),
      ArrowRight: () => selection.stepAlong(1),
      ArrowUp: () => selection.stepAcross(-1),
      ArrowDown: () => selection.stepAcross(1),
      Enter: () => (selection.slice ? selection.zoomTo() : selection.stepAlong(1)),
      " ": () => selection.foldLane(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

// The idle flame graph: callers above, callees below, each as wide as the idle time beneath it.

const FLAME_ROW = 20;
const FLAME_NARROWEST = 0.002;
const FLAME_CALLERS = 2;

function buildFlame(box) {
  const data = embeddedData(box);
  const area = box.querySelector(".frames");
  const search = box.querySelector("input");
  const reset = box.querySelector(".reset");
  const children = data.idle.map(() => []);
  data.parent.forEach((parent, node) => node && children[parent].push(node));
  for (const list of children) list.sort((a, b) => data.idle[b] - data.idle[a]);
  const nameOf = (node) => (node ? data.names[data.name[node]] : say("allIdle"));
  const weigh = (ns) => ({ duration: formatDuration(ns), share: formatShare(ns / data.idle[0]) });
  const matches = (node) => node > 0 && matching[data.name[node]];
  const elementOf = (node) => area.querySelector(`[data-node="${node}"]`);
  const details = new Details(area.parentElement);
  const texts = data.names.map((name) => spellings(name, shortName(name)));
  let matching = [];
  let focus = 0;
  let areaWidth = 0;

  /** Every stack starts with the same callers, which tell nothing. The graph opens below them. */
  function endOfTrunk() {
    let node = 0;
    while (data.idle[children[node][0]] >= data.idle[0] * (1 - FLAME_NARROWEST)) node = children[node][0];
    return children[node].length ? node : 0;
  }

  function frame(node, depth, left, width) {
    const element = document.createElement("button");
    element.className = `shade${hash(nameOf(node)) % 4}`;
    if (search.value) element.classList.add(matches(node) ? "match" : "dim");
    element.dataset.node = node;
    if (width * areaWidth > 30) element.textContent = shortName(nameOf(node));
    else element.setAttribute("aria-label", shortName(nameOf(node)));
    element.dataset.depth = depth;
    element.tabIndex = node === focus ? 0 : -1; // one stop for Tab; the arrows lead to the others
    element.style.cssText = `left:${left * 100}%;width:${width * 100}%;top:${depth * FLAME_ROW}px`;
    return element;
  }

  function draw() {
    areaWidth = area.clientWidth;
    const frames = [];
    const ancestors = [];
    for (let node = focus; node; node = data.parent[node]) ancestors.unshift(data.parent[node]);
    const folded = ancestors.length > FLAME_CALLERS ? ancestors.splice(1, ancestors.length - FLAME_CALLERS) : [];
    ancestors.forEach((node, depth) => frames.push(frame(node, depth, 0, 1)));
    for (const element of frames) element.classList.add("dim");
    if (folded.length) frames[0].textContent = say("foldedCallers", { count: folded.length });
    let deepest = 0;
    for (const pending = [[focus, ancestors.length, 0]]; pending.length; ) {
      let [node, depth, left] = pending.pop();
      const width = data.idle[node] / data.idle[focus];
      if (!(width >= FLAME_NARROWEST)) continue;
      frames.push(frame(node, depth, left, width));
      deepest = Math.max(deepest, depth);
      for (const child of children[node]) {
        pending.push([child, depth + 1, left]);
        left += data.idle[child] / data.idle[focus];
      }
    }
    area.replaceChildren(...frames);
    area.style.height = `${(deepest + 1) * FLAME_ROW}px`;
    reset.disabled = focus === endOfTrunk();
  }

  function matchedTime() {
    // A match below another is already counted.
    const counted = [];
    return data.idle.reduce((total, idle, node) => {
      const above = node > 0 && counted[data.parent[node]];
      counted[node] = above || matches(node);
      return total + (counted[node] && !above ? idle : 0);
    }, 0);
  }

  function describe(node) {
    details.show(nameOf(node), [say("idleShare", weigh(data.idle[node]))]);
  }

  /** The graph gets shorter, and its new root is near the top, which may have been scrolled away. */
  function zoom(node) {
    navigate(box, () => {
      focus = node;
      draw();
      describe(node);
      area.parentElement.scrollTop = 0;
      const fits = box.offsetHeight < innerHeight - BAR_HEIGHT;
      box.scrollIntoView({ block: fits ? "nearest" : "start" });
      elementOf(node).focus({ preventScroll: true });
    });
  }

  function neighbour(element, key) {
    const node = Number(element.dataset.node);
    const left = (frame) => parseFloat(frame.style.left);
    const atDepth = (offset) =>
      [...area.querySelectorAll(`[data-depth="${Number(element.dataset.depth) + offset}"]`)].sort((a, b) => left(a) - left(b));
    return {
      ArrowUp: () => elementOf(data.parent[node]) ?? atDepth(-1)[0],
      ArrowDown: () => children[node].map(elementOf).find(Boolean) ?? (node ? undefined : atDepth(1)[0]),
      ArrowLeft: () => atDepth(0).findLast((frame) => left(frame) < left(element)),
      ArrowRight: () => atDepth(0).find((frame) => left(frame) > left(element)),
    }[key];
  }

  area.addEventListener("click", ({ target }) => target.dataset.node && zoom(Number(target.dataset.node)));
  area.addEventListener("keydown", (event) => {
    const find = !event.altKey && neighbour(event.target, event.key);
    if (!find) return;
    event.preventDefault();
    const next = find() ?? event.target;
    for (const frame of area.children) frame.tabIndex = frame === next ? 0 : -1;
    next.focus();
    describe(Number(next.dataset.node));
    details.uncover(next.getBoundingClientRect());
  });
  area.addEventListener("pointermove", (event) => {
    const node = Number(event.target.dataset.node);
    if (Number.isNaN(node) || event.pointerType === "touch") hideTip();
    else showTip(event, nameOf(node), say("idleShare", weigh(data.idle[node])));
  });
  area.addEventListener("pointerleave", hideTip);
  area.parentElement.addEventListener("scroll", hideTip);
  reset.addEventListener("click", () => zoom(endOfTrunk()));
  searchBox(search, "find.flame", () => {
    matching = texts.map(matcher(search.value));
    box.querySelector(".status").textContent = search.value ? say("matches", weigh(matchedTime())) : "";
    draw();
  });
  addressParts.push({
    element: box,
    save: (params) => focus === endOfTrunk() || params.set("flame", focus),
    load(params) {
      const node = params.has("flame") && data.idle[params.get("flame")] > 0 ? Number(params.get("flame")) : endOfTrunk();
      if (node === focus) return;
      focus = node;
      draw();
      details.hide();
    },
  });
  focus = endOfTrunk();
  draw();
}

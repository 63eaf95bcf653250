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
  const matches = (node) => node > 0 && nameOf(node).toLowerCase().includes(search.value.toLowerCase());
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
    if (width < 0.05) element.tabIndex = -1;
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

  function zoom(node) {
    focus = node;
    hideTip();
    draw();
    area.querySelector(`[data-node="${node}"]`).focus({ preventScroll: true });
  }

  area.addEventListener("click", ({ target }) => target.dataset.node && zoom(Number(target.dataset.node)));
  area.addEventListener("pointermove", (event) => {
    const node = Number(event.target.dataset.node);
    if (Number.isNaN(node)) hideTip();
    else showTip(event, nameOf(node), say("idleShare", weigh(data.idle[node])));
  });
  area.addEventListener("pointerleave", hideTip);
  reset.addEventListener("click", () => zoom(endOfTrunk()));
  search.addEventListener("input", () => {
    box.querySelector(".status").textContent = search.value ? say("matches", weigh(matchedTime())) : "";
    draw();
  });
  focus = endOfTrunk();
  draw();
}

// Brings the page to life: theme, choice of rank, and the links into the timeline.

const timelines = new Map();

function enhance(root) {
  root.querySelectorAll(".table[data-page]").forEach(enhanceTable);
  root.querySelectorAll(".flame").forEach(buildFlame);
  const made = [...root.querySelectorAll(".timeline")].map((element) => new Timeline(element));
  const linked = made.filter((timeline) => timeline.element.dataset.group);
  for (const timeline of made) timelines.set(timeline.element, timeline);
  for (const timeline of linked) timeline.group = linked;
  linked[0]?.open(linked[0].element.dataset.first);
}

function redraw() {
  for (const timeline of timelines.values()) timeline.draw();
}

function followLink({ target }) {
  const link = target.closest("[data-window], [data-span]");
  if (link?.dataset.rank) {
    const choice = document.getElementById("rank-choice");
    choice.value = link.dataset.rank;
    choice.dispatchEvent(new Event("change"));
  }
  const inside = link?.closest(".timeline");
  const timeline = link && timelines.get(inside || document.querySelector(".timeline"));
  if (!timeline) return;
  if (link.dataset.window) timeline.open(link.dataset.window);
  else timeline.showSpan(...link.dataset.span.split(",").map(Number));
  if (!inside) timeline.element.closest("section").scrollIntoView();
  timeline.scroller.focus({ preventScroll: true });
}

function setUpTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen;
  const apply = (theme = chosen || (system.matches ? "dark" : "light")) => {
    root.dataset.theme = theme;
    redraw();
  };
  document.getElementById("theme").addEventListener("click", () => {
    chosen = root.dataset.theme === "dark" ? "light" : "dark";
    apply();
  });
  system.addEventListener("change", () => apply());
  addEventListener("beforeprint", () => apply("light"));
  addEventListener("afterprint", () => apply());
  matchMedia("print").addEventListener("change", redraw);
  apply();
}

/** Other ranks wait in templates, which cost nothing until they are chosen. */
function setUpRanks(select) {
  const shown = new Map([[select.value, document.querySelector(".rank")]]);
  select.addEventListener("change", () => {
    const seen = shown.get(select.value);
    const section = seen || document.importNode(document.getElementById(`rank-${select.value}`).content, true).firstElementChild;
    document.querySelector(".rank").replaceWith(section);
    shown.set(select.value, section);
    if (!seen) enhance(section);
  });
}

setUpTheme();
enhance(document);
document.querySelectorAll("#rank-choice").forEach(setUpRanks);
document.addEventListener("click", followLink);
addEventListener("scroll", hideTip, { passive: true });

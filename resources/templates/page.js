// Brings the page to life: theme, choice of rank, and the links.

const timelines = new Map();

function enhance(root) {
  root.querySelectorAll(".table[data-page]").forEach(enhanceTable);
  root.querySelectorAll(".flame").forEach(buildFlame);
  root.querySelectorAll('.card svg[role="img"]:not(.split)').forEach(enhanceChart);
  for (const code of root.querySelectorAll("code")) code.after(copyButton(() => code));
  const made = [...root.querySelectorAll(".timeline")].map((element, place) => new Timeline(element, place ? `.${place}` : ""));
  const linked = made.filter((timeline) => timeline.element.dataset.group);
  for (const timeline of made) timelines.set(timeline.element, timeline);
  for (const timeline of linked) timeline.group = linked;
  linked[0]?.open(linked[0].element.dataset.first);
}

function redraw() {
  for (const timeline of timelines.values()) timeline.draw();
}

/** `link` names a window or a span, and it or its section may name a rank. */
function showOnTimeline(link) {
  const inside = link.closest(".timeline");
  navigate(inside, () => {
    const rank = link.closest("[data-rank]")?.dataset.rank;
    if (rank) showRank(rank);
    const timeline = timelines.get(inside || document.querySelector(".timeline"));
    if (!timeline) return;
    timeline.selection.set(undefined);
    if (link.dataset.window) timeline.open(link.dataset.window);
    else timeline.showSpan(...link.dataset.span.split(",").map(Number));
    if (inside) return;
    goTo(timeline.element.closest("section").id);
    timeline.scroller.focus({ preventScroll: true });
  });
}

function followLink(event) {
  const button = event.target.closest("button[data-window], button[data-span]");
  if (button) return showOnTimeline(button);
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const params = parseAddress(link.hash);
  navigate(null, () => {
    if (params.has("rank")) showRank(params.get("rank"));
    goTo(params.get("at"));
  });
}

/** To the timeline under the pointer, or the one with the focus, or else the one that shows most. */
function handKeyToTimeline(event) {
  if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey) return;
  const claim = ({ element, input, scroller }) =>
    input.at !== undefined ? 2e6 : element.contains(event.target) ? 1e6 : visibleHeight(scroller);
  const inSight = [...timelines.values()].filter(({ element }) => element.isConnected && visibleHeight(element) > 0);
  inSight.sort((a, b) => claim(b) - claim(a))[0]?.input.viewKey(event);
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
function showRank(index) {
  const template = document.getElementById(`rank-${index}`);
  const seen = rankSections.get(index);
  if (!seen && !template) return;
  const section = seen ?? document.importNode(template.content, true).firstElementChild;
  rankChoice.value = shownRank = index;
  if (section.isConnected) return;
  document.querySelector(".rank").replaceWith(section);
  rankSections.set(index, section);
  if (!seen) enhance(section);
}

const rankChoice = document.getElementById("rank-choice");
const firstRank = rankChoice?.value;
const rankSections = new Map(rankChoice ? [[firstRank, document.querySelector(".rank")]] : []);
let shownRank = firstRank;
if (rankChoice) {
  rankChoice.addEventListener("change", () => navigate(null, () => showRank(rankChoice.value)));
  addressParts.push({
    element: rankChoice,
    save: (params) => shownRank === firstRank || params.set("rank", shownRank),
    load: (params) => showRank(params.get("rank") ?? firstRank),
  });
}
setUpTheme();
enhance(document);
setUpAddress();
document.addEventListener("click", followLink);
document.addEventListener("keydown", handKeyToTimeline);
addEventListener("scroll", hideTip, { passive: true });

// The address holds the view, as in #at=timeline&rank=1&view=20:80.5, so that a link and Back both work.

const GESTURE_MS = 1000; // changes of one kind that follow each other this closely are one step for Back
const WRITE_DELAY_MS = 200; // browsers refuse many writes to the history in a short time

/** Each has an `element`, and `save` and `load`, which take URLSearchParams. The ranks' chooser is first. */
const addressParts = [];
const visit = { at: "", gesture: "", time: 0, loading: true, pending: null, timer: 0 };

function parseAddress(hash) {
  const text = hash.replace(/^#/, "");
  return new URLSearchParams(text.includes("=") ? text : { at: text });
}

function currentAddress() {
  const params = new URLSearchParams(visit.at ? { at: visit.at } : {});
  for (const part of addressParts) if (part.element.isConnected) part.save(params);
  return `#${String(params).replaceAll("%3A", ":")}`;
}

function writePending() {
  clearTimeout(visit.timer);
  if (visit.pending) history.replaceState({ y: scrollY }, "", visit.pending);
  visit.pending = null;
}

function amendAddress() {
  visit.pending = currentAddress();
  clearTimeout(visit.timer);
  visit.timer = setTimeout(writePending, WRITE_DELAY_MS);
}

/** Runs `change` as one step in the history. A `gesture`, such as dragging or typing, extends its last step. */
function navigate(element, change, gesture = "") {
  if (visit.loading) return change();
  const goesOn = gesture && gesture === visit.gesture && performance.now() - visit.time < GESTURE_MS;
  const before = currentAddress();
  if (!goesOn) {
    visit.pending = before;
    writePending();
  }
  hideTip();
  visit.at = element?.closest("section[id]")?.id ?? visit.at;
  visit.loading = true;
  try {
    change();
  } finally {
    visit.loading = false;
  }
  if (goesOn) amendAddress();
  else if (currentAddress() === before) return;
  else history.pushState({ y: scrollY }, "", currentAddress());
  Object.assign(visit, { gesture, time: performance.now() });
}

function goTo(id) {
  const place = document.getElementById(id);
  if (!place) return;
  visit.at = id;
  place.scrollIntoView();
  place.tabIndex = -1;
  place.focus({ preventScroll: true });
}

function loadAddress() {
  const params = parseAddress(location.hash);
  clearTimeout(visit.timer);
  Object.assign(visit, { at: "", gesture: "", loading: true, pending: null });
  hideTip();
  // Choosing a rank adds its parts, which this loop then reaches too.
  for (const part of addressParts) if (part.element.isConnected) part.load(params);
  goTo(params.get("at"));
  if (history.state || !visit.at) scrollTo(0, history.state?.y ?? 0);
  visit.loading = false;
}

/** A section that has been scrolled out of sight gives way to the one at the top. */
function followScrolling() {
  const inSight = (element) => element && visibleHeight(element) > 0;
  if (!scrollY) visit.at = "";
  else if (!inSight(document.getElementById(visit.at))) {
    visit.at = [...document.querySelectorAll("section[id]")].find(inSight)?.id ?? "";
  }
  if (location.hash || visit.at) amendAddress();
}

function setUpAddress() {
  history.scrollRestoration = "manual";
  addEventListener("popstate", loadAddress);
  addEventListener("scroll", followScrolling, { passive: true });
  loadAddress();
}

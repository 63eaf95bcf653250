// Details that stay: a panel for what was clicked, tapped or reached by keyboard, and copying.

function copyButton(textOf) {
  const button = Object.assign(document.createElement("button"), { className: "copy", textContent: say("copy") });
  button.addEventListener("click", async () => {
    const element = textOf();
    // The clipboard's interface is missing where a report is served over plain HTTP.
    if (navigator.clipboard) await navigator.clipboard.writeText(element.innerText.trim());
    else {
      getSelection().selectAllChildren(element);
      document.execCommand("copy");
    }
    button.textContent = say("copied");
    setTimeout(() => (button.textContent = say("copy")), 1500);
  });
  return button;
}

/** It follows `source` in the page, so that Tab reaches its buttons next. */
class Details {
  constructor(source, onClose = () => this.hide()) {
    this.element = document.importNode(document.getElementById("details").content, true).firstElementChild;
    this.words = this.element.querySelector(".words");
    this.action = this.element.querySelector(".action");
    this.action.before(copyButton(() => this.words));
    source.after(this.element);
    const close = () => {
      const hadFocus = this.element.contains(document.activeElement);
      onClose();
      if (hadFocus) (source.querySelector('[tabindex="0"]') ?? source).focus({ preventScroll: true });
    };
    this.element.querySelector(".close").addEventListener("click", close);
    for (const each of [source, this.element]) each.addEventListener("keydown", ({ key }) => key === "Escape" && close());
  }

  /** `action` is a button's text and what it does. */
  show(title, lines, action) {
    this.words.firstElementChild.textContent = title;
    this.words.lastElementChild.textContent = lines.filter(Boolean).join("\n");
    Object.assign(this.action, { hidden: !action, textContent: action?.[0], onclick: action?.[1] });
    this.element.hidden = false;
    hideTip();
  }

  /** Scrolls the page just so far that a box shows between the bar at the top and this panel. */
  uncover({ top, bottom }) {
    const floor = Math.min(this.element.getBoundingClientRect().top, innerHeight - this.element.offsetHeight);
    scrollBy(0, clamp(0, bottom - floor, top - BAR_HEIGHT));
  }

  hide() {
    this.element.hidden = true;
  }
}

/** The marks of a chart each have a <title>, which by itself would need a mouse. */
function enhanceChart(chart) {
  const marks = [...chart.querySelectorAll("title")].map((title) => title.parentElement);
  if (!marks.length) return;
  let current = -1;
  const open = (mark) => mark?.dataset.span && showOnTimeline(mark);
  const choose = (index) => {
    marks[current]?.classList.remove("chosen");
    const mark = marks[(current = index)];
    if (!mark) return details.hide();
    mark.classList.add("chosen");
    const [title, ...lines] = mark.querySelector("title").textContent.split("\n");
    details.show(title, lines, mark.dataset.span && [say("showOnTimeline"), () => open(mark)]);
  };
  const details = new Details(chart, () => choose(-1));
  const distance = (mark, { clientX: x, clientY: y }) => {
    const box = mark.getBoundingClientRect();
    return 4 * Math.max(box.left - x, x - box.right, 0) + Math.max(box.top - y, y - box.bottom, 0) / 4;
  };
  chart.tabIndex = 0;
  // A finger seldom hits a thin bar or a small dot, so the nearest counts.
  chart.addEventListener("click", (event) => {
    const distances = marks.map((mark) => (mark.contains(event.target) ? -1 : distance(mark, event)));
    choose(distances.indexOf(Math.min(...distances)));
  });
  chart.addEventListener("dblclick", () => open(marks[current]));
  chart.addEventListener("keydown", (event) => {
    const next = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: marks.length - 1 }[event.key];
    if (event.altKey) return;
    if (next !== undefined) choose(clamp(next, 0, marks.length - 1));
    else if (event.key === "Enter") current < 0 ? choose(0) : open(marks[current]);
    else return;
    event.preventDefault();
  });
}

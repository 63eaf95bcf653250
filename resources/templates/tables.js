// Sorting, filtering and shortening the tables that the page already holds.

function enhanceTable(box) {
  const body = box.querySelector("tbody");
  const headers = [...box.querySelectorAll("thead th")];
  const filter = box.querySelector("input");
  const more = box.querySelector(".more");
  const pageSize = Number(box.dataset.page) || Infinity;
  let rows = [...body.rows];
  let expanded = false;

  function refresh() {
    const words = filter ? filter.value.toLowerCase().split(/\s+/).filter(Boolean) : [];
    let matching = 0;
    for (const row of rows) {
      const matches = words.every((word) => row.textContent.toLowerCase().includes(word));
      matching += matches;
      row.hidden = !matches || (!expanded && matching > pageSize);
    }
    if (!more) return;
    const shown = expanded ? matching : Math.min(matching, pageSize);
    box.querySelector(".count").textContent = matching
      ? say("rowsShown", { shown: shown.toLocaleString("en"), total: matching.toLocaleString("en") })
      : say("noMatch");
    more.hidden = matching <= pageSize;
    more.textContent = say(expanded ? "showFewer" : "showAll");
  }

  function sortBy(header, column) {
    const numeric = header.classList.contains("n");
    const current = header.getAttribute("aria-sort");
    const descending = current ? current === "ascending" : numeric;
    const collator = new Intl.Collator(undefined, { numeric: true });
    const keyed = rows.map((row) => {
      const cell = row.cells[column];
      return { row, key: numeric ? Number(cell.dataset.v) : cell.textContent };
    });
    keyed.sort(({ key: a }, { key: b }) => {
      // What is not recorded goes last in either direction.
      if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) - Number.isNaN(b);
      return (numeric ? a - b : collator.compare(a, b)) * (descending ? -1 : 1);
    });
    rows = keyed.map(({ row }) => row);
    body.append(...rows);
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");
    refresh();
  }

  headers.forEach((header, column) => header.addEventListener("click", () => sortBy(header, column)));
  filter?.addEventListener("input", refresh);
  more?.addEventListener("click", () => {
    expanded = !expanded;
    refresh();
    if (!expanded) box.scrollIntoView({ block: "nearest" });
  });
  refresh();
}

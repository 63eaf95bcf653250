// Sorting, filtering and shortening the tables that the page already holds.

const MOST_COLUMNS_ON_A_PHONE = 3;

function enhanceTable(box) {
  const key = box.dataset.table;
  const body = box.querySelector("tbody");
  const headers = [...box.querySelectorAll("thead th")];
  const filter = box.querySelector("input");
  const more = box.querySelector(".more");
  const pageSize = Number(box.dataset.page) || Infinity;
  const original = [...body.rows];
  const texts = new Map();
  let rows = original;
  let order = 0; // the column from 1, negative where it descends
  let expanded = false;

  function textsOf(row) {
    if (!texts.has(row)) {
      const pieces = [...row.cells].flatMap((cell) => [...cell.childNodes].map((node) => node.textContent));
      texts.set(row, spellings(...pieces));
    }
    return texts.get(row);
  }

  function refresh() {
    const test = filter?.value && matcher(filter.value);
    let matching = 0;
    for (const row of rows) {
      const matches = !test || test(textsOf(row));
      matching += matches;
      row.hidden = !matches || (!expanded && matching > pageSize);
    }
    box.classList.toggle("expanded", expanded);
    if (!more) return;
    const shown = expanded ? matching : Math.min(matching, pageSize);
    box.querySelector(".count").textContent = matching
      ? say("rowsShown", { shown: formatCount(shown), total: formatCount(matching) })
      : say("noMatch");
    more.hidden = matching <= pageSize;
    more.textContent = say(expanded ? "showFewer" : "showAll");
  }

  function sorted(column, sign) {
    const numeric = headers[column].classList.contains("n");
    const collator = new Intl.Collator(undefined, { numeric: true });
    const keyed = original.map((row) => {
      const cell = row.cells[column];
      return { row, value: numeric ? Number(cell.dataset.v) : cell.textContent };
    });
    keyed.sort(({ value: a }, { value: b }) => {
      // What is not recorded goes last in either direction.
      if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) - Number.isNaN(b);
      return (numeric ? a - b : collator.compare(a, b)) * sign;
    });
    return keyed.map(({ row }) => row);
  }

  function arrange(newOrder, newExpanded) {
    if (newOrder !== order) {
      const header = headers[Math.abs(newOrder) - 1];
      order = header ? newOrder : 0;
      rows = header ? sorted(Math.abs(order) - 1, Math.sign(order)) : original;
      body.append(...rows);
      for (const other of headers) other.removeAttribute("aria-sort");
      header?.setAttribute("aria-sort", order < 0 ? "descending" : "ascending");
    }
    expanded = newExpanded;
    refresh();
  }

  headers.forEach((header, column) => {
    const first = (column + 1) * (header.classList.contains("n") ? -1 : 1);
    header.addEventListener("click", () => navigate(box, () => arrange(order === first ? -first : first, expanded)));
  });
  more?.addEventListener("click", () => {
    const y = scrollY;
    navigate(box, () => arrange(order, !expanded));
    // Left to itself, a browser follows the focused button to the end of the table.
    if (expanded) scrollTo(0, y);
    else more.scrollIntoView({ block: "center" });
  });
  const table = body.parentElement;
  const measure = new ResizeObserver(() =>
    requestAnimationFrame(() => box.classList.toggle("wide", table.offsetWidth > box.clientWidth + 1)));
  for (const each of [table, box]) measure.observe(each);
  if (filter) searchBox(filter, `filter.${key}`, refresh);
  addressParts.push({
    element: box,
    save(params) {
      if (order) params.set(`sort.${key}`, order);
      if (expanded) params.set(`all.${key}`, 1);
    },
    load: (params) => arrange(Number(params.get(`sort.${key}`)), params.has(`all.${key}`)),
  });
  // On a phone each row becomes a block, in which a value carries its column's title.
  if (headers.length > MOST_COLUMNS_ON_A_PHONE && !box.closest(".changes")) {
    box.classList.add("stacked");
    const titles = headers.map((header) => header.textContent);
    for (const row of original) [...row.cells].forEach((cell, column) => (cell.dataset.title = titles[column]));
  }
  refresh();
}

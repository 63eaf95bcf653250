// How typed text matches what is shown. The tables, the flame graph and the timeline share it.

const SEARCH_WORD = /\d[\d.,]* (?:[nμm]?s|[kmg]?b)(?!\S)|\S+/g; // a number stays with its unit
const PATTERN_SIGN = /[|*^$\\]/;
const SHAPE_OR_THOUSANDS = /\[[^\]]*\]|(\d),(?=\d{3}(?!\d))/g;

function folded(text) {
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
}

/** The ways to type the texts: 3,882 is also 3882, while the shape [3,882] is not. */
function spellings(...texts) {
  const shown = texts.map(folded);
  const plain = shown.map((text) => text.replace(SHAPE_OR_THOUSANDS, (all, digit) => digit ?? all));
  return [...new Set([...shown, ...plain])];
}

/** A regular expression, in which a star after a word stands for anything. */
function patternOf(query) {
  try {
    return new RegExp(query.normalize("NFKC").trim().replace(/(?<![.\])]|\\.?)\*/g, ".*"), "i");
  } catch {
    return null; // still being typed, or meant literally
  }
}

/** A test of `spellings`. Each word must lie within one of them, or the whole pattern must match one. */
function matcher(query) {
  const words = folded(query).match(SEARCH_WORD) ?? [];
  const pattern = PATTERN_SIGN.test(query) && patternOf(query);
  return (texts) =>
    words.every((word) => texts.some((text) => text.includes(word))) ||
    Boolean(pattern && texts.some((text) => pattern.test(text)));
}

/** Makes a search box a part of the address. */
function searchBox(input, key, apply) {
  let text = "";
  const set = (value) => {
    input.value = text = value;
    apply();
  };
  input.addEventListener("input", () => navigate(input, () => set(input.value), key));
  addressParts.push({
    element: input,
    save: (params) => text && params.set(key, text),
    load: (params) => (params.get(key) ?? "") === text || set(params.get(key) ?? ""),
  });
}

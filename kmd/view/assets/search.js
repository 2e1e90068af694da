// Finding pages by their names and by their text, and marking what was found.

// Unicode gives these letters no accent to take off.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", ς: "σ", "’": "'", "‘": "'", "“": '"', "”": '"' };
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'", "&amp;": "&" };
const LEAD = 24;
const LONGEST_EXCERPT = 160;
const MOST_MARKS = 1000;

const folded = (text) => text.toLowerCase().replace(/[^\0-\x7f]+/g, (letters) =>
  letters.normalize("NFKD").toLowerCase().replace(/\p{Mn}/gu, "").replace(/[øłđħıßæœς‘’“”]/g, (it) => PLAIN_LETTERS[it]));
const asQuery = (text) => folded(text).trim().replace(/\s+/g, " ");

/** The text of HTML that reader.py wrote, with a line for each block. */
const plainText = (html) => html
  .replace(/\s+/g, " ")
  .replace(/<\/?(?:p|li|h\d|tr|pre|div|header|summary|d[dt])\b[^>]*>/g, "\n")
  .replace(/<(?:br|td|th)\b[^>]*>/g, " ")
  .replace(/<[^>]*>/g, "")
  .replace(/  +/g, " ")
  .replace(/&(?:lt|gt|quot|#x27|amp);/g, (entity) => ENTITIES[entity]);

let textsRead;

/** Give each page its `text`, and the same in folded form. It is what the reader shows, so it holds nothing withheld. */
function readTexts() {
  const { parcels, pages_per_parcel: size, sources } = contents();
  return (textsRead ??= Promise.all(parcels.map(async (parcel, number) => {
    (await unpacked(parcel)).forEach(({ html, properties }, at) => {
      const page = vault.pages[number * size + at];
      const body = sources[page.path] ?? plainText([html, ...properties.map(([, value]) => value)].join("<p>"));
      page.text = `${body}\n${page.summary}`;
      page.foldedText = folded(page.text);
      page.name = folded(page.title);
      page.words = folded([page.title, page.path, page.kind, page.summary, ...page.aliases, ...page.tags.map((tag) => `#${tag}`)].join(" "));
    });
  })));
}

/** Pages that have every word: by title first, then by the whole phrase, then by the rest of their names. */
function matching(pages, query) {
  const words = query.split(" ");
  const rank = (page) => {
    const inTitle = (page.name === query) + page.name.startsWith(query) + words.every((word) => page.name.includes(word));
    const hasPhrase = page.words.includes(query) || page.foldedText.includes(query);
    return 4 * inTitle + 2 * hasPhrase + words.every((word) => page.words.includes(word));
  };
  return pages
    .filter((page) => words.every((word) => page.words.includes(word) || page.foldedText.includes(word)))
    .map((page) => [page, rank(page)])
    .sort(([a, first], [b, second]) => second - first || b.backlinks.length - a.backlinks.length)
    .map(([page]) => page);
}

/** What to look for in a page's text: the whole phrase, or else its words. */
const termsIn = ({ foldedText }, query) => (foldedText.includes(query) ? [query] : query.split(" ").sort((a, b) => b.length - a.length));

/** The start and end of each match, in order. Folding changes lengths, so it is done a letter at a time. */
function spansOf(text, terms) {
  const origins = [];
  let plain = "";
  for (const { 0: letter, index } of text.matchAll(/\s+|./gsu)) {
    plain += letter.trim() ? folded(letter) : " ";
    while (origins.length < plain.length) origins.push(index);
  }
  const pattern = new RegExp(terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "g");
  return [...plain.matchAll(pattern)].map(({ 0: { length }, index }) => [origins[index], origins[index + length] ?? text.length]);
}

function withMarks(text, spans) {
  const parts = spans.flatMap(([start, end], at) => [text.slice(spans[at - 1]?.[1] ?? 0, start), el("mark.found", text.slice(start, end))]);
  return [...parts, text.slice(spans.at(-1)?.[1] ?? 0)];
}

/** The first line of a page that matches, from shortly before the match. */
function excerpt(page, query) {
  const terms = termsIn(page, query);
  const telling = terms.find((term) => !page.words.includes(term)) ?? terms.find((term) => page.foldedText.includes(term));
  if (!telling) return null;
  const row = page.foldedText.slice(0, page.foldedText.indexOf(telling)).split("\n").length;
  const line = page.text.split("\n", row).at(-1).trim();
  const first = spansOf(line, [telling])[0]?.[0] ?? 0;
  const start = first <= LEAD ? 0 : Math.min(first, line.indexOf(" ", first - LEAD) + 1 || first - LEAD);
  const text = `${start ? "…" : ""}${line.slice(start, start + LONGEST_EXCERPT)}`.toWellFormed();
  return el("span.excerpt", withMarks(text, spansOf(text, terms)));
}

/** Mark the matches in a page on show, even those that run across emphasis or a link. */
function markMatches(root, page, query) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  const nodes = [];
  let text = "";
  for (let node; (node = walker.nextNode()); ) {
    if (node.data) nodes.push([node, text.length]);
    text += node.data ?? (node.matches("br, li, dd") ? " " : "");
  }
  const spans = spansOf(text, termsIn(page, query)).slice(0, MOST_MARKS);
  for (const [node, offset] of nodes) {
    const own = spans.filter(([start, end]) => end > offset && start < offset + node.length);
    if (own.length && node.data.trim()) node.replaceWith(...withMarks(node.data, own.map(([start, end]) => [Math.max(0, start - offset), end - offset])));
  }
}

// The data that kmd wrote, and what the reader has chosen to see of it.

const vault = JSON.parse(byId("data").textContent);
const byPath = new Map(vault.pages.map((page) => [page.path, page]));

/** `scope` is null for the whole vault, and empty for the pages in no scope. */
const chosen = { scope: null, page: null };

vault.pages.forEach((page, position) => Object.assign(page, { position, backlinks: [] }));
for (const page of vault.pages) {
  page.links = page.links.map((position) => vault.pages[position]);
  for (const target of page.links) target.backlinks.push(page);
}

const isInScope = ({ scope }) => chosen.scope === null || scope === null || scope === chosen.scope;
const inScope = (items) => items.filter(isInScope);
const byTitle = new Intl.Collator(undefined, { numeric: true }).compare;
const alphabetical = (pages) => pages.toSorted((a, b) => byTitle(a.title, b.title));

function address(section, page, more = {}) {
  const options = Object.entries({ page: page?.path, scope: chosen.scope, ...more }).filter(([, value]) => value != null);
  return options.length ? `#${section}?${new URLSearchParams(options)}` : `#${section}`;
}

function readAddress(hash) {
  const [section, query] = hash.slice(1).split(/\?(.*)/);
  return { ...Object.fromEntries(new URLSearchParams(query)), section };
}

const HUES = new Map(Object.entries({
  adr: 300, spec: 250, plan: 195, story: 150, intent: 85, ops: 50, project: 20, glossary: 345,
  topic: 120, article: 222, src: 170, doc: 250, note: 70, primer: 260,
}));
const MUTED_KINDS = new Map([["note", 0.04], ["primer", 0.03], ["no kind", 0]]);

function colourOf(kind) {
  // Steps of the golden angle keep a vault's own kinds apart, however many it has.
  if (!HUES.has(kind)) HUES.set(kind, (HUES.size * 137.5) % 360);
  const tint = `${MUTED_KINDS.get(kind) ?? 0.135} ${HUES.get(kind)}`;
  return { "--kind": `light-dark(oklch(0.64 ${tint}), oklch(0.74 ${tint}))` };
}

const dot = (kind) => el("span.dot", { style: colourOf(kind), title: kind });

const titleOf = ({ title, place }) => [title, place && el("small.place", ` ${place}`)];

/** A file that is not a page of this view is named, but leads nowhere. */
function pageLink(path, section = "read") {
  const page = byPath.get(path);
  return page ? el("a", { href: address(section, page), title: path, "data-marks": page.marks || null }, titleOf(page)) : el("span.path", path);
}

function pageRow(page, section = "read", title = titleOf(page)) {
  const attributes = { href: address(section, page), title: page.path, "data-page": page.position, "data-marks": page.marks || null };
  return el("li", el("a.page-row", attributes, dot(page.kind), el("span", title)));
}

function legend(pages, withCounts = false) {
  const kinds = largestGroups(pages, ({ kind }) => kind);
  const item = ([kind, members]) => el("li", dot(kind), kind, withCounts && el("span.count", number(members.length)));
  return list("ul.legend", kinds, item, 24);
}

const STATUS_TONES = { active: "good", draft: "accent" };
const statusBadge = ({ status, marks }) => badge(status, !marks && Object.hasOwn(STATUS_TONES, status) && STATUS_TONES[status]);
const markBadges = ({ marks }) => marks.split(", ").map((mark) => badge(mark, mark === "held" ? "bad" : "warn"));

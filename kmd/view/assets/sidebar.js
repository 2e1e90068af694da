// The list of pages: a tree of folders, or what the filter finds.

const OPEN_UP_TO = 80;
// Unicode gives these letters no accent to take off.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", ς: "σ" };

const folded = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/\p{Mn}/gu, "").replace(/[øłđħıßæœς]/g, (it) => PLAIN_LETTERS[it]);

function matching(pages, query) {
  const words = query.split(/\s+/);
  const found = pages.filter((page) => {
    page.name ??= folded(page.title);
    page.words ??= folded(
      [page.title, page.path, page.kind, page.summary, ...page.aliases, ...page.tags.map((tag) => `#${tag}`)].join(" "),
    );
    return words.every((word) => page.words.includes(word));
  });
  const rank = ({ name }) => (name === query) + name.startsWith(query) + words.every((word) => name.includes(word));
  return found.sort((a, b) => rank(b) - rank(a) || b.backlinks.length - a.backlinks.length);
}

/** The longest run of folders, from `prefix` on, that all the pages lie in. */
function sharedFolder(pages, prefix) {
  const next = pages[0]?.path.slice(0, pages[0].path.indexOf("/", prefix.length) + 1);
  return next && pages.every(({ path }) => path.startsWith(next)) ? sharedFolder(pages, next) : prefix;
}

function tree(pages, prefix, isOpen) {
  const folders = groupBy(pages, ({ path }) => path.slice(0, path.indexOf("/", prefix.length) + 1));
  const own = alphabetical(folders.get("") ?? []);
  folders.delete("");
  return list("ul.tree", [...own, ...folders.values()], (item) => (item.path ? pageRow(item) : folder(item, prefix, isOpen)), 100);
}

function folder(pages, parent, isOpen) {
  const prefix = sharedFolder(pages, parent);
  const fill = () => node.childElementCount === 1 && node.append(tree(pages, prefix, isOpen));
  const name = prefix.slice(parent.length, -1);
  const summary = el("summary", { title: name }, el("span", name), el("span.count", number(pages.length)));
  const node = el("details", { open: isOpen && "", ontoggle: () => (fill(), markChosenPage()) }, summary);
  if (isOpen) fill();
  return el("li", node);
}

function showPages() {
  const pages = inScope(vault.pages);
  const query = folded(byId("filter").value).trim();
  const found = query ? matching(pages, query) : pages;
  byId("matches").textContent = (query ? `${number(found.length)} of ` : "") + counted(pages.length, "page");
  byId("pages").replaceChildren(
    query ? list("ul.tree", found, (page) => pageRow(page), 100) : tree(pages, sharedFolder(pages, ""), pages.length <= OPEN_UP_TO),
  );
  markChosenPage();
}

function markChosenPage() {
  byId("pages").querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (!["read", "graph"].includes(document.body.dataset.section)) return null;
  const row = byId("pages").querySelector(`[data-page="${chosen.page?.position}"]`);
  row?.setAttribute("aria-current", "page");
  return row;
}

function filterBy(text) {
  byId("filter").value = text;
  byId("filter").focus();
  showPages();
}

/** The arrow keys move within the list. Tab would take a press for each page to get past it. */
function leaveList(event) {
  event.preventDefault();
  byId(event.shiftKey ? "filter" : "main").focus({ preventScroll: true });
}

function moveInSidebar(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") filterBy("");
  if (event.key === "Enter" && event.target === byId("filter")) byId("pages").querySelector("a")?.click();
  if (event.key === "Tab" && byId("pages").contains(event.target)) leaveList(event);
  if (!step) return;
  event.preventDefault();
  const stops = [...byId("sidebar").querySelectorAll("input, a, summary, button")].filter((it) => it.checkVisibility());
  stops[stops.indexOf(event.target) + step]?.focus();
}

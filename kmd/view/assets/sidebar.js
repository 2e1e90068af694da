// The list of pages: a tree of folders, or what the filter finds.

const OPEN_UP_TO = 80;
const toggledFolders = new Map(session.sidebar?.folders);

/** The longest run of folders, from `prefix` on, that all the pages lie in. */
function sharedFolder(pages, prefix) {
  const next = pages[0]?.path.slice(0, pages[0].path.indexOf("/", prefix.length) + 1);
  return next && pages.every(({ path }) => path.startsWith(next)) ? sharedFolder(pages, next) : prefix;
}

function tree(pages, prefix, isOpen) {
  const folders = groupBy(pages, ({ path }) => path.slice(0, path.indexOf("/", prefix.length) + 1));
  const own = alphabetical(folders.get("") ?? []);
  folders.delete("");
  const items = [...own, ...folders.values()];
  // Here the folder is on show already, so only a file's name can add anything.
  const row = (page) => pageRow(page, "read", titleOf({ title: page.title, place: page.place === page.path && page.path.slice(prefix.length) }));
  const node = list("ul.tree", items, (item) => (item.path ? row(item) : folder(item, prefix, isOpen)), 100);
  node.reveal = (page) => {
    const at = items.findIndex((item) => (item.path ? item === page : item.includes(page)));
    node.showFirst(at + 1);
    node.children[at]?.reveal?.(page);
  };
  return node;
}

function folder(pages, parent, isOpen) {
  const prefix = sharedFolder(pages, parent);
  const filled = () => node.children[1] ?? node.appendChild(tree(pages, prefix, isOpen));
  const name = prefix.slice(parent.length, -1);
  const summary = el("summary", { title: name }, el("span", name === ".." ? "Outside the vault" : name), el("span.count", number(pages.length)));
  const ontoggle = () => (toggledFolders.set(prefix, node.open), filled(), markChosenPage());
  const node = el("details", { open: (toggledFolders.get(prefix) ?? isOpen) && "", ontoggle }, summary);
  if (node.open) filled();
  return Object.assign(el("li", node), { reveal: (page) => ((node.open = true), filled().reveal(page)) });
}

function resultRow(page, query) {
  const row = pageRow(page, "read", page.title);
  const line = excerpt(page, query);
  const link = row.firstChild;
  if (line && !page.name.includes(query)) link.href = address("read", page, { find: query });
  link.classList.add("result");
  link.append(el("span.place", page.place || page.path.split("/").at(-2)), line ?? "");
  return row;
}

async function showPages() {
  if (asQuery(byId("filter").value)) {
    byId("matches").textContent = "Searching…";
    await readTexts();
  }
  const pages = inScope(vault.pages);
  const query = asQuery(byId("filter").value);
  const found = query ? matching(pages, query) : pages;
  byId("matches").textContent = (query ? `${number(found.length)} of ` : "") + counted(pages.length, "page");
  byId("pages").replaceChildren(
    query ? list("ul.tree", found, (page) => resultRow(page, query), 30) : tree(pages, sharedFolder(pages, ""), pages.length <= OPEN_UP_TO),
  );
  byId("pages").scrollTop = 0;
  if (query) markChosenPage();
  else revealChosenPage();
}

const showsPage = (section) => section === "read" || section === "graph";
const pageOnShow = () => (showsPage(document.body.dataset.section) ? chosen.page : null);

function markChosenPage() {
  byId("pages").querySelector("[aria-current]")?.removeAttribute("aria-current");
  const row = byId("pages").querySelector(`[data-page="${pageOnShow()?.position}"]`);
  row?.setAttribute("aria-current", "page");
  return row;
}

function revealChosenPage() {
  if (pageOnShow()) byId("pages").firstChild?.reveal?.(chosen.page);
  const row = markChosenPage()?.getBoundingClientRect();
  const frame = byId("pages").getBoundingClientRect();
  // `scrollIntoView` would move the window too.
  if (row && (row.top < frame.top || row.bottom > frame.bottom)) byId("pages").scrollTop += row.top - frame.top - frame.height / 2;
}

const sidebarState = () => ({ filter: byId("filter").value, folders: [...toggledFolders], top: byId("pages").scrollTop });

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
  if (event.key === "Enter" && event.target === byId("filter")) showPages().then(() => byId("pages").querySelector("a")?.click());
  if (event.key === "Tab" && byId("pages").contains(event.target)) leaveList(event);
  if (!step) return;
  event.preventDefault();
  const stops = [...byId("sidebar").querySelectorAll("input, a, summary, button")].filter((it) => it.checkVisibility());
  stops[stops.indexOf(event.target) + step]?.focus();
}

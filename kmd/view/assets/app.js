// Which section is on show follows the address: `#read?page=notes/a.md&scope=shop&at=heading`.

const SECTIONS = new Map([
  ["overview", ["Overview", overviewSection]],
  ["health", ["Health", healthSection]],
  ["decisions", ["Decisions", decisionsSection]],
  ["work", ["Work", workSection]],
  ["graph", ["Graph", graphSection]],
  ["gates", ["Gates", gatesSection]],
  ["read", ["Reader", readerSection]],
]);
const TITLE = document.title;
const SCOPES = [null, ...new Set([...vault.scopes, ...vault.pages.map(({ scope }) => scope)])];

function showTabs(current) {
  const { errors } = healthInScope();
  byId("tabs").replaceChildren(...[...SECTIONS].map(([name, [label]]) =>
    el("a", { href: address(name), "aria-current": name === current && "page" }, label, name === "health" && errors.length > 0 && badge(number(errors.length), "bad"))));
  byId("name").href = address("overview");
  byId("tabs").querySelector("[aria-current]").scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** Scroll to the anchor or the match that the address names, or else to the top. */
function arrive({ at, find }, movesFocus) {
  const found = at ? anchored(byId("main"), at) : find && byId("main").querySelector("mark.found");
  if (!found) scrollTo(0, 0);
  else {
    for (let group = found; (group = group.parentElement.closest("details")); ) group.open = true;
    found.scrollIntoView({ block: at ? "start" : "center" });
    if (!found.hasAttribute("tabindex")) found.tabIndex = -1;
  }
  if (movesFocus) (found || byId("main")).focus({ preventScroll: true });
}

/** Until a page is chosen, the reader opens at the front page, and the graph where there is most to see. */
function firstPage(section) {
  const pages = mostLinked(inScope(vault.pages));
  const isFront = ({ path }) => /^(projects\/[^/]+\/)?(index|readme)\.md$/i.test(path);
  return (section === "read" && pages.find(isFront)) || pages[0];
}

/** Take the scope and the page from the address. A page outside the scope widens it to the whole vault. */
function choose({ scope, page: path }, section) {
  const named = byPath.get(path);
  chosen.scope = SCOPES.includes(scope) && (!named || named.scope === scope) ? scope : null;
  chosen.page = named ?? (chosen.page && isInScope(chosen.page) ? chosen.page : null);
  if (showsPage(section)) chosen.page ??= firstPage(section);
  byId("scope").selectedIndex = SCOPES.indexOf(chosen.scope);
}

let listedScope;
let latestShow = 0;

async function show() {
  const turn = ++latestShow;
  const isFirst = !entryOnShow;
  const asked = readAddress(location.hash);
  const name = SECTIONS.has(asked.section) ? asked.section : "overview";
  const [label, build] = SECTIONS.get(name);
  const isMissing = "page" in asked && !byPath.has(asked.page);
  notePlace();
  choose(asked, name);
  const page = isMissing ? { path: asked.page } : showsPage(name) ? chosen.page : null;
  // Going back must find what was on show, whatever has been chosen since.
  const entry = history.state ?? String(Math.random());
  history.replaceState(entry, "", address(name, page, { at: asked.at, find: asked.find }));
  const parts = await (isMissing ? empty("No such page", `${asked.page} is not in this view.`) : build(asked));
  if (turn !== latestShow) return;
  // Beside the page, the list keeps the focus, so that the arrow keys can go on through it.
  const keepsFocus = isFirst || document.activeElement === byId("scope") || (!isNarrow() && byId("sidebar").contains(document.activeElement));
  if (!keepsFocus) byId("main").focus({ preventScroll: true });
  document.body.dataset.section = name;
  document.title = `${page?.title ?? label} · ${TITLE}`;
  byId("main").replaceChildren(el("div.sheet", parts));
  entryOnShow = entry;
  showTabs(name);
  if (places.has(entry)) returnTo(places.get(entry));
  else arrive(asked, isFirst ? Boolean(asked.at) : !keepsFocus);
  if (listedScope === chosen.scope) return revealChosenPage();
  listedScope = chosen.scope;
  await showPages();
}

/** A browser does nothing for a link to the address that it is at. */
function followAgain(event) {
  const link = event.target.closest('a[href^="#"]');
  if (link?.getAttribute("href") !== location.hash || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  arrive(readAddress(location.hash), isNarrow() || !byId("sidebar").contains(link));
}

function offerScopes() {
  byId("scope").hidden = SCOPES.length < 3;
  byId("scope").append(...SCOPES.map((scope) => el("option", scope === null ? "Whole vault" : scope || "In no scope")));
  byId("scope").addEventListener("change", ({ target }) => {
    const scope = SCOPES[target.selectedIndex];
    const page = scope === null || pageOnShow()?.scope === scope ? pageOnShow() : null;
    location.hash = address(document.body.dataset.section, page, { scope });
  });
}

function useShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const name = [...SECTIONS.keys()][event.key - 1];
  if (name) location.hash = address(name);
  if (event.key !== "/") return;
  event.preventDefault();
  byId("filter").focus();
  byId("filter").select();
}

function isNarrow() {
  return getComputedStyle(byId("sidebar")).position !== "sticky";
}

history.scrollRestoration = "manual";
addEventListener("popstate", show);
addEventListener("pagehide", () => storeSession(sidebarState()));
addEventListener("click", followAgain);
addEventListener("keydown", useShortcut);
byId("sidebar").addEventListener("keydown", moveInSidebar);
byId("filter").addEventListener("focus", readTexts);
byId("filter").addEventListener("input", showPages);
byId("skip").addEventListener("click", () => byId("main").focus());
byId("filter").value = session.sidebar?.filter ?? "";
offerThemes();
offerScopes();
show().then(() => {
  byId("pages").scrollTop = session.sidebar?.top ?? 0;
  revealChosenPage();
});

// Which section is on show follows the address: `#read?page=notes/a.md&at=heading`.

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

function showTabs(current) {
  const { errors } = healthInScope();
  byId("tabs").replaceChildren(...[...SECTIONS].map(([name, [label]]) =>
    el("a", { href: `#${name}`, "aria-current": name === current && "page" }, label, name === "health" && errors.length > 0 && badge(number(errors.length), "bad"))));
  byId("tabs").querySelector("[aria-current]").scrollIntoView({ block: "nearest", inline: "nearest" });
}

function scrollToAnchor(name) {
  const places = name ? [...byId("main").querySelectorAll("[data-anchor], [id]")] : [];
  const found = places.find(({ id, dataset }) => [id, dataset.anchor, dataset.written].includes(name));
  if (!found) return scrollTo(0, 0);
  found.closest("details")?.setAttribute("open", "");
  (found.matches("span") ? found.parentElement : found).scrollIntoView();
}

/** Until a page is chosen, the reader opens at the front page, and the graph where there is most to see. */
function firstPage(section) {
  const pages = mostLinked(inScope(vault.pages));
  const isFront = ({ path }) => /^(projects\/[^/]+\/)?(index|readme)\.md$/i.test(path);
  return (section === "read" && pages.find(isFront)) || pages[0];
}

async function show() {
  const [asked, query] = location.hash.slice(1).split(/\?(.*)/);
  const name = SECTIONS.has(asked) ? asked : "overview";
  const [label, build] = SECTIONS.get(name);
  const options = new URLSearchParams(query);
  const path = options.get("page");
  const isAboutPage = name === "read" || name === "graph";
  const isMissing = path !== null && !byPath.has(path);
  chosen.page = byPath.get(path) ?? chosen.page ?? (isAboutPage ? firstPage(name) : null);
  // Going back must find the page that was on show, whatever has been chosen since.
  if (isAboutPage && path === null && chosen.page) history.replaceState(null, "", address(name, chosen.page));
  const { hash } = location;
  const parts = await (isMissing ? empty("No such page", `${path} is not in this view.`) : build());
  if (hash !== location.hash) return;
  document.body.dataset.section = name;
  document.title = `${isAboutPage && chosen.page ? chosen.page.title : label} · ${TITLE}`;
  byId("main").replaceChildren(el("div.sheet", parts));
  showTabs(name);
  markChosenPage()?.scrollIntoView({ block: "nearest" });
  scrollToAnchor(options.get("at"));
}

function offerScopes() {
  const scopes = new Set([...vault.scopes, ...vault.pages.map(({ path }) => scopeOf(path))]);
  const choices = [null, ...scopes];
  byId("scope").hidden = scopes.size < 2;
  byId("scope").append(...choices.map((scope) => el("option", scope === null ? "Whole vault" : scope || "In no scope")));
  byId("scope").addEventListener("change", ({ target }) => {
    chosen.scope = choices[target.selectedIndex];
    if (chosen.page && !isInScope(chosen.page)) {
      chosen.page = null;
      history.replaceState(null, "", `#${document.body.dataset.section}`);
    }
    showPages();
    show();
  });
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function useShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const name = [...SECTIONS.keys()][event.key - 1];
  if (name) location.hash = name;
  if (event.key !== "/") return;
  event.preventDefault();
  byId("filter").focus();
  byId("filter").select();
}

function isNarrow() {
  return getComputedStyle(byId("sidebar")).position !== "sticky";
}

addEventListener("hashchange", async () => {
  await show();
  // Beside the page, the list keeps the focus, so that the arrow keys can go on through it.
  if (isNarrow() || !byId("sidebar").contains(document.activeElement)) byId("main").focus({ preventScroll: true });
});
addEventListener("keydown", useShortcut);
byId("sidebar").addEventListener("keydown", moveInSidebar);
byId("filter").addEventListener("input", showPages);
byId("theme").addEventListener("click", switchTheme);
byId("skip").addEventListener("click", () => byId("main").focus());
offerScopes();
showPages();
show();

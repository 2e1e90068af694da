// The reader's place in each entry of the history, kept for Back and for a reload.

const MOST_PLACES = 200;
const SESSION_KEY = `kmd view ${location.pathname}`;

/** A browser may refuse storage, as it does in a sandboxed frame. The view then forgets on a reload. */
function withStorage(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

const session = withStorage(() => JSON.parse(sessionStorage.getItem(SESSION_KEY))) ?? {};
const places = new Map(session.places);
let entryOnShow = null;

const inMain = (selector) => [...byId("main").querySelectorAll(selector)];

function notePlace() {
  if (!entryOnShow) return;
  places.delete(entryOnShow);
  places.set(entryOnShow, {
    top: scrollY,
    lengths: inMain("[data-shown]").map(({ dataset }) => +dataset.shown),
    open: inMain("details").map(({ open }) => open),
  });
}

function returnTo({ top, lengths, open }) {
  inMain("[data-shown]").forEach((node, at) => node.showFirst(lengths[at] ?? 0));
  inMain("details").forEach((node, at) => (node.open = open[at] ?? node.open));
  scrollTo(0, top);
}

function storeSession(sidebar) {
  notePlace();
  withStorage(() => sessionStorage.setItem(SESSION_KEY, JSON.stringify({ places: [...places].slice(-MOST_PLACES), sidebar })));
}

/** Follow the system's theme until the reader chooses one. */
function offerThemes() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  let choice = withStorage(() => localStorage.getItem("kmd theme"));
  const apply = () => (dataset.theme = choice ?? (system.matches ? "dark" : "light"));
  byId("theme").addEventListener("click", () => {
    choice = dataset.theme === "dark" ? "light" : "dark";
    withStorage(() => localStorage.setItem("kmd theme", choice));
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}

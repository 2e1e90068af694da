// The first screen: a little of each section.

const GLANCE = 5;

function glance(title, target, items, toRow) {
  const rows = items.slice(0, GLANCE).map((item) => el("li", toRow(item)));
  return items.length > 0 && el("section.panel.glance",
    el("header", el("h2", title), target && el("a", { href: address(target), "aria-label": `See all: ${title}` }, "See all →")),
    el("ul", rows));
}

function composition(pages) {
  const kinds = largestGroups(pages, ({ kind }) => kind);
  const share = ([kind, { length }]) => el("i", { title: kind, style: { ...colourOf(kind), "flex-grow": length } });
  return kinds.length > 1 && el("div.composition", el("div", { "aria-hidden": true }, kinds.slice(0, 24).map(share)), legend(pages, true));
}

function overviewSection() {
  const pages = inScope(vault.pages);
  const scope = vault.scope ?? chosen.scope;
  const index = byPath.get(`projects/${scope}/index.md`);
  const front = index?.marks ? null : index;
  const links = pages.reduce((total, page) => total + page.links.length, 0);
  const size = `${counted(pages.length, "page")}, joined by ${counted(links, "link")}.`;
  const health = healthInScope();
  const aside = (text) => el("span.aside", text);
  const dated = (seconds) => aside(seconds == null ? "" : day(seconds));
  const named = (page) => el("span.named", dot(page.kind), pageLink(page.path));
  const hubs = pages.filter(({ backlinks }) => backlinks.length).sort((a, b) => b.backlinks.length - a.backlinks.length);
  const recent = pages.filter(({ updated }) => updated != null).sort((a, b) => b.updated - a.updated);
  return [
    heading(front?.title ?? (scope || vault.name), front?.summary || (pages.length > 0 && size)),
    composition(pages),
    tiles(health),
    !pages.length && empty("No pages yet", "Add a page under `notes/` or `projects/`, or list a folder under `library` in `vault.yaml`."),
    el("div.glances",
      glance("Findings", "health", [...byRule(health.errors), ...byRule(health.warnings)], ([rule, { length, 0: first }]) => [
        el("code", rule), badge(counted(length, first.severity), TONES[first.severity]),
      ]),
      glance("Open stories", "work", storiesInScope().filter(isOpen), (story) => [
        el("span.named", pageLink(story.path), stateBadge(story)),
        progress(story),
      ]),
      glance("Standing decisions", "decisions", decisionsInScope().filter(({ standing }) => standing === "standing"), ({ path, date }) => [pageLink(path), dated(date)]),
      glance("Gates", "gates", gatesInScope(), (gate) => [el("span.named", el("code", gate.id), enforcement(gate)), aside(firings(gate))]),
      glance("Most linked", null, hubs, (page) => [named(page), aside(counted(page.backlinks.length, "backlink"))]),
      glance("Recently updated", null, recent, (page) => [named(page), dated(page.updated)])),
    el("footer", vault.ignored > 0 && `Leaves out ${counted(vault.ignored, "page")} that git ignores. `, `Written on ${moment(vault.written)} by kmd ${vault.version}. Run `, el("code", "kmd view"), " again to bring it up to date."),
  ];
}

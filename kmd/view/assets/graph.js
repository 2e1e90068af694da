// The chosen page in the middle, and its neighbours on a ring. Each has a row to itself, so no labels overlap.

const MOST_NODES = 36;
const ROW_HEIGHT = 30;
const LEAST_HEIGHT = 400;

const neighboursOf = (page) => new Set([...page.links, ...page.backlinks]);
const degree = (page) => page.links.length + page.backlinks.length;
const mostLinked = (pages) => [...pages].sort((a, b) => degree(b) - degree(a));

/** Direct neighbours first; pages two steps away take what room is left. */
function neighbourhood(centre) {
  const near = neighboursOf(centre);
  const shown = mostLinked(near).slice(0, MOST_NODES);
  const far = new Set(shown.flatMap((page) => [...neighboursOf(page)]).filter((page) => page !== centre && !near.has(page)));
  shown.push(...mostLinked(far).slice(0, MOST_NODES - shown.length));
  return { near, shown: shown.sort((a, b) => byTitle(a.kind, b.kind) || byTitle(a.title, b.title)) };
}

/** Clockwise from the top. `x` runs from -1 to 1 across the ring, and `y` from 0 to 100 down the figure. */
function placesOnRing(pages) {
  const rightCount = Math.ceil(pages.length / 2);
  return new Map(pages.map((page, at) => {
    const isRight = at < rightCount;
    const [row, rows] = isRight ? [at, rightCount] : [pages.length - 1 - at, pages.length - rightCount];
    const height = ((row + 0.5) / rows) * 2 - 1;
    return [page, { x: (isRight ? 1 : -1) * Math.sqrt(1 - (height * 0.97) ** 2), y: 50 + height * 50 }];
  }));
}

function direction(centre, page) {
  const isOut = centre.links.includes(page);
  const isIn = centre.backlinks.includes(page);
  return isOut && isIn ? "both" : isOut ? "out" : isIn && "in";
}

function spoke(centre, page, { x, y }) {
  return el("svg:line.spoke", {
    x1: "50%", y1: "50%", x2: `${50 + x * 50}%`, y2: `${y}%`, style: colourOf(page.kind), "data-ends": page.position,
    "marker-end": `url(#${direction(centre, page)})`,
  });
}

function chords(places) {
  const point = ({ x, y }) => `${50 + x * 50} ${y}`;
  const paths = [...places].flatMap(([page, from]) =>
    [...neighboursOf(page)].filter((other) => places.has(other) && other.position > page.position).map((other) => {
      const to = places.get(other);
      const bend = { x: (from.x + to.x) * 0.22, y: 50 + (from.y + to.y - 100) * 0.22 };
      return el("svg:path.chord", { d: `M${point(from)}Q${point(bend)} ${point(to)}`, "data-ends": `${page.position} ${other.position}` });
    }));
  return el("svg:svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, paths);
}

function arrowheads() {
  const shapes = { out: "M-17 -3.5l7 3.5l-7 3.5z", in: "M-11 -3.5l-7 3.5l7 3.5z", both: "M-17 -3.5l7 3.5l-7 3.5zM-21 -3.5l-7 3.5l7 3.5z" };
  return Object.entries(shapes).map(([id, d]) =>
    el("svg:marker", { id, orient: "auto", markerUnits: "userSpaceOnUse", overflow: "visible" }, el("svg:path", { d })));
}

function figure(centre, near, shown) {
  const places = placesOnRing(shown);
  const highlight = (page) => {
    const linked = page ? neighboursOf(page).add(page) : new Set();
    ring.classList.toggle("focused", Boolean(page));
    for (const edge of ring.querySelectorAll("[data-ends]")) edge.classList.toggle("lit", edge.matches(`[data-ends~="${page?.position}"]`));
    for (const link of ring.querySelectorAll(".node")) link.classList.toggle("lit", linked.has(vault.pages[link.dataset.page]));
  };
  const node = ([page, { x, y }]) => el("a.node", {
    href: address("graph", page), title: `${page.title} (${[page.kind, page.marks].filter(Boolean).join(", ")})`, style: { "--x": x, "--y": y },
    "data-page": page.position, "data-side": x > 0 ? "right" : "left", "data-far": !near.has(page),
    "data-direction": direction(centre, page), "data-marks": page.marks || null,
    onpointerenter: () => highlight(page), onfocus: () => highlight(page),
    onpointerleave: () => highlight(null), onblur: () => highlight(null),
  }, dot(page.kind), el("span", titleOf(page)));
  const spokes = [...places].filter(([page]) => near.has(page)).map(([page, place]) => spoke(centre, page, place));
  const ring = el("div.ring", { style: { "--height": `${Math.max(LEAST_HEIGHT, Math.ceil(shown.length / 2) * ROW_HEIGHT)}px` } },
    el("svg:svg", { "aria-hidden": true }, el("svg:defs", arrowheads()), chords(places), spokes),
    el("a.centre", { href: address("read", centre), title: "Read this page", "data-marks": centre.marks || null }, dot(centre.kind), el("span", centre.title)),
    [...places].map(node));
  return ring;
}

function whatIsHidden(centre, near, shown) {
  const far = shown.length - near.size;
  const hidden = vault.pages.length - 1 - shown.length;
  const drawn = far < 0
    ? `The ${MOST_NODES} best connected of ${number(near.size)} linked pages; ${number(-far)} are hidden.`
    : `${counted(near.size, "linked page")}${far ? `, and ${number(far)} two steps away, drawn hollow` : ""}.`;
  return [
    near.size ? drawn : "No page in this view is linked with this one.",
    near.size > 0 && far >= 0 && hidden > 0 && ` ${counted(hidden, "other page is", "other pages are")} hidden.`,
    centre.beyond > 0 && ` ${counted(centre.beyond, "linked page lies", "linked pages lie")} outside this scope.`,
  ];
}

function linkLists(page, target) {
  const links = (title, pages) => section(title, pages.length,
    pages.length ? list("ul", alphabetical(pages), (other) => pageRow(other, target), 20) : el("p.none", "None"));
  return [links("Backlinks", page.backlinks), links("Links", page.links)];
}

function graphSection() {
  const centre = chosen.page;
  if (!centre) return [heading("Graph"), empty("No pages yet", "Links between pages are drawn here.")];
  const { near, shown } = neighbourhood(centre);
  return el("div.split",
    el("div",
      heading(centre.title, whatIsHidden(centre, near, shown)),
      el("figure.panel.graph", figure(centre, near, shown), el("figcaption", legend([centre, ...shown])))),
    el("aside.margin", el("div.actions", el("a.button", { href: address("read", centre) }, "Read this page")), linkLists(centre, "graph")));
}

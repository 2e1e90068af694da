// One page, as kmd rendered it.

const DEEPEST_EMBED = 4;
const MOST_EMBEDS = 100;
const MOST_EMBEDDED_CHARACTERS = 2_000_000;

/** Only for the HTML that reader.py wrote. */
function rendered(selector, html) {
  const node = el(selector);
  node.innerHTML = html;
  for (const link of node.querySelectorAll('a[href^="#read"]')) {
    const { page: path, at } = readAddress(link.hash);
    const page = byPath.get(path);
    link.href = address("read", page, { at });
    if (page?.marks && page !== chosen.page) link.dataset.marks = page.marks;
  }
  return node;
}

function prose(page, html) {
  const node = rendered("div.prose", html);
  for (const image of node.querySelectorAll("img")) {
    const url = contents().images[image.dataset.file];
    image.classList.toggle("black", contents().black_images.includes(image.dataset.file));
    if (url) image.src = url;
    else image.replaceWith(el("span.no-image", { title: "This image is too large, or lies in another scope" }, image.alt));
  }
  for (const link of node.querySelectorAll('a[href^="#fn"]')) link.href = address("read", page, { at: link.hash.slice(1) });
  for (const table of node.querySelectorAll("table")) table.tabIndex = 0;
  return node;
}

function anchored(root, name) {
  const places = [...root.querySelectorAll("[data-anchor], [id]")];
  const found = places.find(({ id, dataset }) => id === name || dataset.anchor === name) ?? places.find(({ dataset }) => dataset.written === name);
  return found?.matches("span, code") ? found.parentElement : found;
}

/** A block, or a heading with all that comes under it. */
function partFrom(first) {
  if (first.matches("li")) return [el(first.parentElement.localName, { start: first.parentElement.start + [...first.parentElement.children].indexOf(first) }, first)];
  const isHeading = (node) => /^h[1-6]$/.test(node.localName);
  const isEnd = (node) => !isHeading(first) || (isHeading(node) && node.localName <= first.localName) || node.matches?.(".footnotes-sep");
  const part = [first];
  for (let next = first.nextSibling; next && !isEnd(next); next = next.nextSibling) part.push(next);
  return part;
}

/** Show embeds in place. One stays a link if it would hold itself, names no place, or is past a limit. */
async function showEmbeds(root, trail, spent = { embeds: 0, characters: 0 }) {
  for (const link of root.querySelectorAll("a[data-embed]")) {
    if (trail.length > DEEPEST_EMBED || spent.embeds >= MOST_EMBEDS || spent.characters > MOST_EMBEDDED_CHARACTERS) return;
    const { page: path, at } = readAddress(link.hash);
    const page = byPath.get(path);
    if (!page || trail.includes(link.hash) || path in contents().sources) continue;
    const { html } = await bodyOf(page);
    spent.embeds++;
    spent.characters += html.length;
    const body = prose(page, html);
    const start = at && anchored(body, at);
    if (at && !start) continue;
    if (start && start !== body) body.replaceChildren(...partFrom(start));
    await showEmbeds(body, [...trail, link.hash], spent);
    // Anchors belong to the page on show.
    for (const node of body.querySelectorAll("[data-anchor], [id]")) ["data-anchor", "data-written", "id"].forEach((name) => node.removeAttribute(name));
    const origin = Object.assign(pageLink(path), { href: link.hash });
    if (link.nextSibling?.localName === "br") link.nextSibling.remove();
    link.replaceWith(el("div.embed", el("div.origin", origin), body));
  }
}

/** A page that kmd could not parse is shown as it was typed, with the faulty lines marked. */
function source({ path }, text) {
  const faulty = new Set(vault.health.findings.filter((finding) => finding.path === path).map(({ line }) => line));
  return el("ol.source.panel", text.trimEnd().split(/\r\n?|\n/, 2000).map((line, at) => el("li", { "data-faulty": faulty.has(at + 1) }, line)));
}

function obsidianLink({ path }) {
  const parts = [];
  for (const part of `${vault.obsidian.folder}/${path}`.split("/")) {
    if (part === ".." && !parts.pop()) return null;
    if (part !== ".." && part !== ".") parts.push(part);
  }
  const query = `vault=${encodeURIComponent(vault.obsidian.vault.toWellFormed())}&file=${encodeURIComponent(parts.join("/"))}`;
  return el("a.button", { href: `obsidian://open?${query}` }, "Open in Obsidian");
}

function properties(pairs) {
  const value = (html) => (/^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(html) && Date.parse(html) ? el("dd", { title: html }, day(Date.parse(html) / 1000)) : rendered("dd", html));
  return pairs.length > 0 && section("Properties", null, el("dl.properties", pairs.map(([key, html]) => [el("dt", key), value(html)])));
}

async function readerSection({ find }) {
  const page = chosen.page;
  if (!page) return [heading("Reader"), empty("No pages yet", "Write one in the vault, then run `kmd view` again.")];
  const body = await bodyOf(page);
  const unparsed = contents().sources[page.path];
  const text = unparsed == null ? prose(page, body.html) : source(page, unparsed);
  const margin = properties(body.properties);
  if (asQuery(find ?? "")) {
    await readTexts();
    for (const part of [text, margin?.lastChild]) if (part) markMatches(part, page, asQuery(find));
  }
  await showEmbeds(text, [address("read", page)]);
  // An image that took its size later would move the place that is scrolled to.
  await Promise.allSettled([...text.querySelectorAll("img")].map((image) => image.decode()));
  const tag = (name) => el("button.tag", { type: "button", onclick: () => filterBy(`#${name}`) }, `#${name}`);
  return el("div.split",
    el("article",
      el("header.heading",
        el("div.path", page.path),
        el("h1", page.title),
        page.summary && el("p", withCode(page.summary)),
        el("div.facts", el("span.kind", dot(page.kind), page.kind), statusBadge(page), markBadges(page), page.tags.map(tag))),
      noticesFor(page),
      text),
    el("aside.margin",
      el("div.actions", obsidianLink(page), el("a.button", { href: address("graph", page) }, "Graph")),
      margin,
      linkLists(page, "read")));
}

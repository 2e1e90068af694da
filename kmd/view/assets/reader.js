// One page, as kmd rendered it.

let parsedContents;
const contents = () => (parsedContents ??= JSON.parse(byId("contents").textContent));

async function bodyOf({ position }) {
  const { parcels, pages_per_parcel: size } = contents();
  const bytes = Uint8Array.from(atob(parcels[Math.floor(position / size)]), (byte) => byte.charCodeAt(0));
  const unpacked = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(unpacked).json())[position % size];
}

/** Only for the HTML that reader.py wrote. */
function rendered(selector, html) {
  const node = el(selector);
  node.innerHTML = html;
  return node;
}

function prose(page, html) {
  const node = rendered("div.prose", html);
  for (const image of node.querySelectorAll("img")) {
    const url = contents().images[image.dataset.file];
    if (url) image.src = url;
    else image.replaceWith(el("span.no-image", { title: "This image is too large, or lies in another scope" }, image.alt));
  }
  for (const link of node.querySelectorAll('a[href^="#fn"]')) link.href = `${address("read", page)}&at=${link.hash.slice(1)}`;
  for (const table of node.querySelectorAll("table")) table.tabIndex = 0;
  return node;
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

async function readerSection() {
  const page = chosen.page;
  if (!page) return [heading("Reader"), empty("No pages yet", "Write one in the vault, then run `kmd view` again.")];
  const body = await bodyOf(page);
  const unparsed = contents().sources[page.path];
  const tag = (name) => el("button.tag", { type: "button", onclick: () => filterBy(`#${name}`) }, `#${name}`);
  return el("div.split",
    el("article",
      el("header.heading",
        el("div.path", page.path),
        el("h1", page.title),
        page.summary && el("p", page.summary),
        el("div.facts", el("span.kind", dot(page.kind), page.kind), statusBadge(page), page.tags.map(tag))),
      noticesFor(page),
      unparsed == null ? prose(page, body.html) : source(page, unparsed)),
    el("aside.margin",
      el("div.actions", obsidianLink(page), el("a.button", { href: address("graph", page) }, "Graph")),
      properties(body.properties),
      linkLists(page, "read")));
}

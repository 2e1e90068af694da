// Building elements. A string given as a child is always text.

const byId = (id) => document.getElementById(id);

/** `el("a.card.wide", {href}, ...children)`. The attributes are optional, and empty children are skipped. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.entries(value).forEach((pair) => node.style.setProperty(...pair));
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

/** A list that shows `step` items at a time, so that a long one costs nothing until it is asked for. */
function list(selector, items, toRow, step = 50) {
  const node = el(selector);
  const onclick = () => {
    const next = shown;
    node.showFirst(shown + 1);
    node.children[next].querySelector("a")?.focus();
  };
  const more = el("li.more", el("button", { type: "button", onclick }));
  let shown = 0;
  node.showFirst = (count) => {
    const rows = items.slice(shown, Math.ceil(count / step) * step).map((item) => toRow(item));
    node.dataset.shown = shown += rows.length;
    more.remove();
    more.firstChild.textContent = `Show more (${number(items.length - shown)} left)`;
    node.append(...rows, ...(shown < items.length ? [more] : []));
  };
  node.showFirst(step);
  return node;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

const largestGroups = (items, keyOf) => [...groupBy(items, keyOf)].sort((a, b) => b[1].length - a[1].length);
const number = (value) => value.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const joined = (nodes, separator = ", ") => nodes.filter(Boolean).flatMap((node, at) => (at ? [separator, node] : [node]));
const withCode = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? el("code", part) : part));
const badge = (text, tone) => text && el("span.badge", { "data-tone": tone }, text);
const empty = (title, hint) => el("div.empty", el("strong", title), hint && el("p", withCode(hint)));
const heading = (title, lede) => el("header.heading", el("h1", title), lede && el("p", lede));

function section(title, count, ...children) {
  const anchor = { "data-anchor": title.toLowerCase() };
  return el("section", anchor, el("h2", title, count != null && el("span.count", number(count))), children);
}

const DAYS = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const MOMENTS = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const day = (seconds) => DAYS.format(seconds * 1000).replace("Sept", "Sep");
const moment = (seconds) => MOMENTS.format(seconds * 1000).replace("Sept", "Sep");

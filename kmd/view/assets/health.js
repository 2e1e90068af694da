// What is broken, held, stale or drifted, and what to do about it.

const TONES = { error: "bad", warning: "warn" };

function healthInScope() {
  const { findings, held, stale, drifted, unknown } = vault.health;
  const of = (severity) => inScope(findings).filter((finding) => finding.severity === severity);
  return {
    errors: of("error"), warnings: of("warning"),
    held: inScope(held), stale: inScope(stale), drifted: inScope(drifted), unknown: inScope(unknown),
  };
}

function tiles({ errors, warnings, held, stale, drifted, unknown }) {
  const tile = (name, { length }, tone, value = number(length), target = name) =>
    el("a.tile", { href: address("health", null, { at: target.toLowerCase() }), "data-tone": length > 0 && tone }, el("span", name), el("strong", value));
  return el("div.tiles",
    tile("Errors", errors, "bad"), tile("Warnings", warnings, "warn"), tile("Held", held, "bad"), tile("Stale", stale, "warn"),
    unknown.length && !drifted.length ? tile("Drifted", drifted, null, "?", "Drift unknown") : tile("Drifted", drifted, "warn"));
}

const findingRemedy = ({ message, fixable }) => [withCode(message), fixable && withCode(", or run `kmd validate --fix`")];

const heldRemedy = ({ older }) =>
  `${older ? "Search and `prime` still use its last valid version." : "Search and `prime` leave it out."} Fix its errors to publish it.`;

const staleRemedy = ({ since, story }) => story
  ? `Triaged for an agent, but untouched since ${day(since)}. Start it, or triage it again.`
  : `Expired on ${day(since)}. Check it and move \`stale_after\`, or archive it.`;

const DRIFT_REMEDY = "Check the page against the code, and correct it. If it has an `updated`, move that.";
const capitalised = (text) => `${text[0].toUpperCase()}${text.slice(1)}`;
const driftEvidence = (item) => [list("ul.evidence", item.evidence, (line) => el("li", withCode(`${capitalised(line)}.`)), 10), commits(item)];

function commits({ commits, total }) {
  const row = ({ id, date, subject }) => el("li", el("code", id), el("span", subject), el("time", day(Date.parse(date) / 1000)));
  return total > 0 && el("ul.commits", commits.map(row), total > commits.length && el("li", `and ${number(total - commits.length)} earlier`));
}

function troubleRow({ path, line }, ...explanation) {
  const place = byPath.has(path) ? path + (line ? `:${line}` : "") : line && `line ${line}`;
  return el("li", el("div.row-head", pageLink(path), place && el("span.path", place)), explanation);
}

const byRule = (findings) => largestGroups(findings, ({ rule }) => rule);

function findingsByRule(findings) {
  const groups = byRule(findings);
  return groups.map(([rule, members]) =>
    el("details.panel.rule", { open: (findings.length <= 24 || groups.length === 1) && "" },
      el("summary", el("code", rule), badge(number(members.length), TONES[members[0].severity]), el("span", withCode(vault.health.manuals[rule]))),
      list("ul.rows", members, (it) => troubleRow(it, el("p", findingRemedy(it))), 20)));
}

function unknownByReason(unknown) {
  return largestGroups(unknown, ({ reason }) => reason).map(([reason, members]) =>
    el("details.panel.rule.reason",
      el("summary", badge(number(members.length)), el("span", withCode(`${capitalised(reason)}.`))),
      list("ul.rows", members, (item) => troubleRow(item), 20)));
}

function healthSection() {
  const health = healthInScope();
  const findings = (title, items) => items.length > 0 && section(title, items.length, findingsByRule(items));
  const pages = (title, items, remedy, more = () => null) => items.length > 0 && section(title, items.length,
    list("ul.rows.panel", items, (item) => troubleRow(item, more(item), el("p", withCode(remedy(item)))), 10));
  const parts = [
    findings("Errors", health.errors),
    findings("Warnings", health.warnings),
    pages("Held", health.held, heldRemedy),
    pages("Stale", health.stale, staleRemedy),
    pages("Drifted", health.drifted, () => DRIFT_REMEDY, driftEvidence),
    health.unknown.length > 0 && section("Drift unknown", health.unknown.length, unknownByReason(health.unknown)),
  ];
  return [
    heading("Health", "An error holds its page out of the index. Everything else here is advice."),
    tiles(health),
    parts.some(Boolean) ? parts : empty("Nothing to fix", "Every page is valid, every link resolves, and nothing is stale or drifted."),
  ];
}

/** What the reader says above a page. */
function noticesFor({ path }) {
  const own = (items) => items.filter((item) => item.path === path);
  const { findings, held, stale, drifted } = vault.health;
  const notices = [
    ...own(held).map((item) => ["Held", "bad", withCode(heldRemedy(item))]),
    ...own(findings).map((it) => [`Line ${it.line}`, TONES[it.severity], [findingRemedy(it), " ", el("code.rule-id", { title: it.severity }, it.rule)]]),
    ...own(stale).map((item) => ["Stale", "warn", withCode(staleRemedy(item))]),
    ...own(drifted).map((item) => ["Drifted", "warn", driftEvidence(item)]),
    ...successorsOf(path).map((successor) => ["Replaced", null, ["by ", pageLink(successor)]]),
  ];
  const row = ([label, tone, text]) => el("li", badge(label, tone), el("div", text));
  return notices.length > 0 && list("ul.notices.panel", notices, row, 8);
}

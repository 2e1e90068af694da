// Decisions by date. A line joins those of one chain of supersession.

const MOST_LANES = 5;

const STANDINGS = { standing: "standing", proposed: "proposed", unsettled: "with another status", held: "held", retired: "retired" };

const decisionAt = new Map(vault.decisions.map((decision) => [decision.path, decision]));
const successorsOf = (path) => decisionAt.get(path)?.replaced_by ?? [];
const predecessorsOf = (path) => decisionAt.get(path)?.replaces ?? [];
const isRetired = ({ standing }) => standing === "retired";
const decisionsInScope = () => inScope(vault.decisions).sort((a, b) => (b.date ?? 0) - (a.date ?? 0) || isRetired(a) - isRetired(b));

/** For each row, its chain: the first and last rows of it, and a lane that is free between them. */
function chainsOf(decisions) {
  const rows = new Map(decisions.map(({ path }, row) => [path, row]));
  const chains = [];
  const busyUntil = [];
  decisions.forEach(({ path }, first) => {
    if (chains[first]) return;
    const members = new Set([path]);
    for (const member of members) [...successorsOf(member), ...predecessorsOf(member)].forEach((it) => members.add(it));
    const own = [...members].filter((member) => rows.has(member)).map((member) => rows.get(member));
    let lane = 0;
    while (busyUntil[lane] >= first) lane++;
    // The last lane takes the overflow, as dots without a line.
    const last = lane < MOST_LANES ? own.reduce((a, b) => Math.max(a, b)) : first;
    if (lane < MOST_LANES) busyUntil[lane] = last;
    for (const row of own) chains[row] = { first, last, lane };
  });
  return chains;
}

function timeline(decisions) {
  const chains = chainsOf(decisions);
  const lines = chains.filter(({ first, last }, row) => first === row && last > first);
  const related = (label, paths) => paths.length > 0 && el("p.relation", label, joined(paths.map((path) => pageLink(path))));
  const entry = (decision) => {
    const row = decisions.indexOf(decision);
    const page = byPath.get(decision.path);
    const passing = lines.filter(({ first, last }) => first <= row && row <= last);
    return el("li", { "data-standing": decision.standing },
      el("time", decision.date == null ? "Undated" : day(decision.date)),
      el("div.lanes",
        passing.map(({ lane, first, last }) => el("i", { style: { "--lane": lane }, "data-first": row === first, "data-last": row === last })),
        el("b", { style: { "--lane": chains[row].lane } })),
      el("div.entry",
        el("div.row-head", pageLink(page.path), statusBadge(page), decision.standing === "proposed" && el("span.path", "not in force")),
        page.summary && el("p", withCode(page.summary)),
        related("Replaces ", predecessorsOf(page.path)),
        related("Would replace ", decision.would_replace),
        related("Replaced by ", successorsOf(page.path))));
  };
  const node = list("ol.timeline", decisions, entry);
  node.style.setProperty("--lanes", chains.reduce((most, { lane }) => Math.max(most, lane + 1), 1));
  return node;
}

function decisionsSection() {
  const decisions = decisionsInScope();
  if (!decisions.length) return [heading("Decisions"), empty("No decisions yet", "Pages of the kind `adr`, and the decision records under `library`, appear here.")];
  const groups = groupBy(decisions, ({ standing }) => standing);
  const counts = Object.keys(STANDINGS).filter((it) => groups.has(it)).map((it) => `${number(groups.get(it).length)} ${STANDINGS[it]}`);
  const lede = [
    `${counts.join(", ")}.`,
    decisions.some(({ replaces }) => replaces.length) && " A line joins a decision to those that it replaced.",
  ];
  return [heading("Decisions", lede), timeline(decisions)];
}

// Stories by triage state, and intents.

const STATES = new Map([
  ["ready-for-agent", "Ready for an agent"],
  ["ready-for-human", "Ready for a person"],
  ["needs-info", "Needs information"],
  ["needs-triage", "Needs triage"],
]);
const MOST_SEGMENTS = 12;

const isOpen = ({ state }) => state !== "closed" && state !== "finished";
const storiesInScope = () => inScope(vault.stories).sort((a, b) => (b.state === "ready") - (a.state === "ready") || (b.ticked > 0) - (a.ticked > 0));
const stateBadge = ({ state, triage_state }) => state !== "held" && (state === "waiting" ? badge(triage_state) : badge(state, state === "blocked" ? "warn" : "good"));

function progress(story) {
  if (!story.slices) return el("div.progress", el("span", "No slices yet"));
  const length = Math.min(story.slices, MOST_SEGMENTS);
  const filled = Math.floor((story.ticked * length) / story.slices);
  const segments = Array.from({ length }, (_, at) => el("i", { "data-done": at < filled }));
  return el("div.progress", el("div", segments), el("span", `${story.ticked} of ${counted(story.slices, "slice")}`));
}

function storyCard(story) {
  const marks = [
    story.category === "bug" && badge("bug", "bad"),
    story.state === "finished" && stateBadge(story),
    story.triage_state === "wontfix" && badge("wontfix"),
  ];
  return el("li.panel.story",
    el("div.row-head", pageLink(story.path), marks),
    story.state === "held" && el("p.blocked", el("a", { href: address("read", byPath.get(story.path)) }, "Fix its errors first.")),
    isOpen(story) && story.next && el("p.next", "Next: ", withCode(story.next.name), story.next.needs_person && [" ", badge("needs a person", "accent")]),
    isOpen(story) && story.blocked_by.length > 0 && el("p.blocked", "Blocked by ", joined(story.blocked_by.map((path) => pageLink(path)))),
    (story.slices > 0 || story.state !== "held") && progress(story));
}

function board(stories) {
  const groups = groupBy(stories, ({ state, triage_state }) => (state === "held" ? "Held" : triage_state || "needs-triage"));
  const column = (state) => {
    const members = groups.get(state) ?? [];
    return el("div.column",
      el("h3", STATES.get(state) ?? state, el("span.count", number(members.length))),
      members.length ? list("ul.cards", members, storyCard, 10) : el("p.vacant", "None"));
  };
  return el("div.board", [...new Set([...STATES.keys(), ...groups.keys()])].map(column));
}

function intentRow(intent) {
  const page = byPath.get(intent.path);
  const outcome = (label, value) => value.length > 0 && el("p.relation", label, value);
  return el("li",
    el("div.row-head", pageLink(page.path), statusBadge(page), +intent.sightings > 0 && el("span.aside", counted(+intent.sightings, "sighting"))),
    page.summary && el("p", withCode(page.summary)),
    outcome("Promoted to ", joined(intent.promoted_to.map((path) => pageLink(path)))),
    outcome("Merged into ", joined(intent.superseded_by.map((path) => pageLink(path)))),
    outcome("Dismissed: ", intent.dismissed),
    outcome("Fixed by ", intent.fixed_by));
}

function workSection() {
  const stories = storiesInScope();
  const intents = inScope(vault.intents).sort((a, b) => a.closed - b.closed || (+b.sightings || 0) - (+a.sightings || 0));
  if (!stories.length && !intents.length) return [heading("Work"), empty("No work yet", "Pages of the kinds `story` and `intent` appear here.")];
  const open = stories.filter(isOpen);
  const closed = stories.filter((story) => !isOpen(story));
  const [ready, blocked, held] = ["ready", "blocked", "held"].map((it) => open.filter(({ state }) => state === it).length);
  return [
    heading("Work", `${counted(open.length, "open story", "open stories")}: ${number(ready)} ready to work on, ${number(blocked)} blocked${held ? `, ${number(held)} held` : ""}.`),
    board(open),
    closed.length > 0 && el("details.closed", el("summary", counted(closed.length, "finished or closed story", "finished or closed stories")), list("ul.cards", closed, storyCard, 24)),
    intents.length > 0 && section("Intents", intents.length, list("ul.rows.panel", intents, intentRow, 20)),
  ];
}

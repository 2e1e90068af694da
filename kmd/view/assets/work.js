// Stories by triage state, and intents.

const STATES = new Map([
  ["ready-for-agent", "Ready for an agent"],
  ["ready-for-human", "Ready for a person"],
  ["needs-info", "Needs information"],
  ["needs-triage", "Needs triage"],
]);
const MOST_SEGMENTS = 12;

const ticked = (story) => story.slices - story.unticked.length;
const storiesInScope = () => inScope(vault.stories).sort((a, b) => b.ready - a.ready || (ticked(b) > 0) - (ticked(a) > 0));

/** `**Slice 2** · What it does · AFK · [[spec]]` is known by what it does. */
const sliceName = (text) =>
  text.replace(/^\W*Slice \d+\W*/i, "").split(" · ")[0].replace(/\[\[(?:[^\]|]*\|)?([^\]]*)\]\]/g, "$1").replaceAll("**", "");

function progress(story) {
  if (!story.slices) return el("div.progress", el("span", "No slices yet"));
  const length = Math.min(story.slices, MOST_SEGMENTS);
  const filled = Math.floor((ticked(story) * length) / story.slices);
  const segments = Array.from({ length }, (_, at) => el("i", { "data-done": at < filled }));
  return el("div.progress", el("div", segments), el("span", `${ticked(story)} of ${counted(story.slices, "slice")}`));
}

function storyCard(story) {
  const marks = [
    story.category === "bug" && badge("bug", "bad"),
    staleBadge(story),
    story.triage_state === "wontfix" && badge("wontfix"),
  ];
  return el("li.panel.story",
    el("div.row-head", pageLink(story.path), marks),
    !story.closed && story.unticked.length > 0 && el("p", "Next: ", withCode(sliceName(story.unticked[0]))),
    !story.closed && story.blocked_by.length > 0 && el("p.blocked", "Blocked by ", joined(story.blocked_by.map((path) => pageLink(path)))),
    progress(story));
}

function board(stories) {
  const groups = groupBy(stories, ({ triage_state }) => triage_state || "needs-triage");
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
    page.summary && el("p", page.summary),
    outcome("Promoted to ", joined(intent.promoted_to.map((path) => pageLink(path)))),
    outcome("Merged into ", joined(intent.superseded_by.map((path) => pageLink(path)))),
    outcome("Dismissed: ", intent.dismissed),
    outcome("Fixed by ", intent.fixed_by));
}

function workSection() {
  const stories = storiesInScope();
  const intents = inScope(vault.intents).sort((a, b) => a.closed - b.closed || (+b.sightings || 0) - (+a.sightings || 0));
  if (!stories.length && !intents.length) return [heading("Work"), empty("No work yet", "Pages of the kinds `story` and `intent` appear here.")];
  const open = stories.filter((story) => !story.closed);
  const closed = stories.filter((story) => story.closed);
  const ready = open.filter((story) => story.ready).length;
  const blocked = open.filter((story) => story.blocked_by.length).length;
  return [
    heading("Work", `${counted(open.length, "open story", "open stories")}: ${number(ready)} ready to work on, ${number(blocked)} blocked.`),
    board(open),
    closed.length > 0 && el("details.closed", el("summary", counted(closed.length, "closed story", "closed stories")), list("ul.cards", closed, storyCard, 24)),
    intents.length > 0 && section("Intents", intents.length, list("ul.rows.panel", intents, intentRow, 20)),
  ];
}

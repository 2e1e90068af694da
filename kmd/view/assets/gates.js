// Each trigger: what it matches, what it says, its examples, and how often it has fired.

const ENFORCEMENT_TONES = { block: "bad", ask: "warn", warn: "warn", inject: "accent" };
const MATCHERS = ["keywords", "intent", "tool", "runs", "command", "args_match", "files", "reads", "writes", "creates",
  "adds", "lacks", "message", "branch", "changed", "unless", "when", "page", "dedup"];
const EVENTS = { prompt: "On prompts", pretool: "On tool calls", stop: "At the end of a turn" };

const gatesInScope = () => vault.gates.filter(({ scopes }) => chosen.scope === null || scopes.includes(chosen.scope));
const enforcement = ({ enforce }) => badge(enforce, ENFORCEMENT_TONES[enforce]);
const firings = ({ times }) => (times ? `Fired ${times === 1 ? "once" : `${number(times)} times`}` : "Never fired");

function asTyped(value) {
  if (Array.isArray(value)) return `[${value.map(asTyped).join(", ")}]`;
  if (value?.constructor !== Object) return String(value);
  return `{${Object.entries(value).map(([key, inner]) => `${key}: ${asTyped(inner)}`).join(", ")}}`;
}

function gateCard(gate) {
  const row = (selector, label, values) =>
    values != null && el(selector, el("dt", label), el("dd", [values].flat().map((value) => el("code", asTyped(value)))));
  const where = gate.scopes.includes("") ? "everywhere" : `in ${gate.scopes.join(", ")}`;
  return el("li.panel.gate",
    el("div.row-head",
      el("h2", gate.id), enforcement(gate),
      el("span.where", `${EVENTS[gate.on]}, ${where}`),
      el("span.aside", firings(gate), gate.times > 0 && `, last on ${moment(gate.last)}`)),
    el("p", withCode(["block", "ask"].includes(gate.enforce) ? gate.reason : gate.text)),
    el("dl",
      MATCHERS.map((key) => row("div.matcher", key, gate[key])),
      row("div.example.fires", "Fires on", gate.examples?.fires),
      row("div.example.passes", "Passes", gate.examples?.passes),
      !gate.examples && el("div.example", el("dt", "Examples"), el("dd", el("span", withCode("None. Add `examples`, and `kmd validate` will prove them."))))));
}

function gatesSection() {
  const gates = gatesInScope();
  if (!gates.length) return [heading("Gates"), empty("No triggers yet", "Add one under `triggers_extra` in `vault.yaml` to remind an agent or to stop a tool call.")];
  return [heading("Gates", "Firings are counted on the machine that wrote this file."), list("ul.gates", gates, gateCard)];
}

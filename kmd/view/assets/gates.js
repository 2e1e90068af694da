// Each trigger: what it matches, what it says, its examples, and how often it has fired.

const ENFORCEMENT_TONES = { block: "bad", ask: "warn", warn: "warn", inject: "accent" };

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
  const where = gate.scopes.includes("") ? "Everywhere" : `In ${gate.scopes.join(", ")}`;
  return el("li.panel.gate",
    el("div.row-head",
      el("h2", gate.id), enforcement(gate), el("span.where", where),
      el("span.aside", firings(gate), gate.times > 0 && `, last on ${moment(gate.last)}`)),
    el("p", withCode(gate.says)),
    el("dl",
      el("div.matcher", el("dt", "When"), el("dd", el("span", withCode(`${gate.description}.`)))),
      row("div.matcher", "Page", gate.page),
      row("div.matcher", "Dedup", gate.dedup),
      row("div.example.fires", "Fires on", gate.examples?.fires),
      row("div.example.passes", "Passes", gate.examples?.passes)));
}

function gatesSection() {
  const gates = gatesInScope();
  if (!gates.length) return [heading("Gates"), empty("No triggers yet", "Add one under `triggers_extra` in `vault.yaml` to remind an agent or to stop a tool call.")];
  return [heading("Gates", "Firings are counted on the machine that wrote this file."), list("ul.gates", gates, gateCard)];
}

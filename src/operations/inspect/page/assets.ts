// The page's style and script. The script writes text only, never markup.

export const STYLE = `
:root { color-scheme: light dark; --ink: light-dark(#1c2430, #e2e8f0); --faint: light-dark(#64707f, #94a0b0);
  --page: light-dark(#f4f6f9, #11161d); --card: light-dark(#fff, #1a212b); --line: light-dark(#d8dee6, #333e4d);
  --path: light-dark(#1f63c6, #74a9f7); --tool: light-dark(#12855f, #4cc79b); --person: light-dark(#b26a00, #eab04c);
  --bad: light-dark(#c22f2f, #f58585); --mono: ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace; }
* { box-sizing: border-box; }
body { margin: 0; height: 100vh; display: flex; flex-direction: column; gap: 12px; padding: 16px;
  font: 14px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--page); }
header { max-height: 35vh; overflow: auto; flex: none; }
h1 { margin: 0; font-size: 20px; overflow-wrap: anywhere; }
h2 { margin: 0 0 10px; font-size: 12px; letter-spacing: .06em; text-transform: uppercase; color: var(--faint); }
h3 { margin: 0; font-size: 14px; overflow-wrap: anywhere; }
.status { padding: 2px 10px; border-radius: 12px; font-size: 13px; vertical-align: middle; color: var(--card); background: var(--bad); }
.status.completed { background: var(--tool); } .status.running { background: var(--path); }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 14px; margin: 6px 0 0; }
dt, .facts { color: var(--faint); } dd { margin: 0; overflow-wrap: anywhere; unicode-bidi: isolate; } dd.Failure, dd.Blocked { color: var(--bad); }
main { flex: 1; min-height: 0; display: grid; grid-template-columns: fit-content(34%) 1fr 1fr; gap: 12px; }
section { min-width: 0; overflow: auto; padding: 14px; border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
@media (max-width: 900px) { body { height: auto; } main { grid-template-columns: 1fr; } }
svg { display: block; margin: auto; max-width: 100%; min-width: 200px; height: auto; font: 12px var(--mono); }
svg text { fill: var(--ink); } svg .label { font-size: 10px; fill: var(--faint); text-anchor: middle; dominant-baseline: middle; }
.node { --own: var(--path); } .node.failed { --own: var(--bad); }
.node rect { stroke: var(--own); stroke-width: 1.4; fill: color-mix(in srgb, var(--own) 14%, var(--card)); }
.node.group rect { stroke-width: 1; fill: color-mix(in srgb, var(--own) 3%, var(--card)); }
.node.unvisited rect { stroke: var(--faint); stroke-dasharray: 3 3; fill: none; } .node.unvisited text { fill: var(--faint); }
.node.chosen:not(.group) rect { stroke-width: 3; }
.edge { fill: none; stroke: var(--faint); stroke-dasharray: 3 3; marker-end: url(#arrow); }
.edge.taken { stroke: var(--path); stroke-width: 1.8; stroke-dasharray: none; marker-end: url(#arrow-taken); }
#arrow, .unreached { fill: var(--faint); } #arrow-taken, .reached { fill: var(--path); }
[data-call] { cursor: pointer; }
.row { --own: var(--line); display: grid; grid-template-columns: 52% 1fr 64px; gap: 8px; align-items: center; width: 100%;
  padding: 2px 4px; border: 0; border-radius: 4px; font: 12px/1.6 var(--mono); text-align: left; color: inherit; background: none; }
.row > :first-child { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; } .row > :last-child { text-align: right; color: var(--faint); }
.row.model { --own: var(--path); } .row.tool { --own: var(--tool); } .row.question, .row.approval { --own: var(--person); }
.row.failed { --own: var(--bad); } button.row, .row.failed { color: var(--own); } .row.cancelled .bar, .row.reused .bar { opacity: .4; }
button.row:hover, .row.chosen { background: color-mix(in srgb, var(--own) 14%, var(--card)); }
.bar { display: block; height: 9px; min-width: 2px; border-radius: 2px; background: var(--own); }
.part { margin-top: 10px; padding-left: 10px; border-left: 3px solid var(--line); } .part b { font-size: 12px; color: var(--faint); }
.part.user { border-color: var(--person); } .part.assistant, .part.reply { border-color: var(--path); }
.part.tool, .part.result { border-color: var(--tool); } .part.error { border-color: var(--bad); }
pre { margin: 0; font: 12px/1.5 var(--mono); white-space: pre-wrap; overflow-wrap: anywhere; }
`;

export const SCRIPT = `
const { calls, parts, first } = JSON.parse(document.getElementById('data').textContent);
function element(tag, className, ...content) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}
function show(number) {
  const call = calls[number - 1];
  if (!call) return;
  const shown = [];
  for (let part = parts[call.last]; part; part = parts[part.after])
    shown.push(element('div', 'part ' + part.role, element('b', '', part.role), element('pre', '', part.text)));
  const transcript = document.getElementById('transcript');
  transcript.replaceChildren(element('h3', '', call.title), element('div', 'facts', call.facts));
  for (const part of shown.reverse()) transcript.append(part);
  for (const one of document.querySelectorAll('[data-call]')) one.classList.toggle('chosen', one.dataset.call === String(number));
}
document.addEventListener('click', ({ target }) => show(target.closest('[data-call]')?.dataset.call));
show(first);
`;

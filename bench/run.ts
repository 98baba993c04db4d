// npm run bench -- [scenario...] [--quick] [--json]
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { Argument, program } from 'commander';
import '../test/support/setup.js';
import { describeFigure, judged, timed, type Figure } from './figures.js';
import { benchFile, Lab, type Scenario } from './lab.js';
import { liveText } from './live-text.js';
import { describeMachine, printMachine } from './machine.js';
import { history, latency, nodes, throughput } from './scenarios/against-peers.js';
import { backtest } from './scenarios/backtest.js';
import { check } from './scenarios/checking.js';
import { largeTranscript, longRun, manyWrites, wideMap } from './scenarios/endurance.js';
import { actions, rateLimit, streams } from './scenarios/real-time.js';
import { replay } from './scenarios/replay.js';
import { cancel, heap, length, parallel, takeover } from './scenarios/scaling.js';
import { studio } from './scenarios/studio.js';

const SCENARIOS: Record<string, Scenario> = {
  history,
  latency,
  throughput,
  actions,
  streams,
  'rate-limit': rateLimit,
  nodes,
  replay,
  backtest,
  parallel,
  length,
  heap,
  takeover,
  cancel,
  'live-text': liveText,
  'long-run': longRun,
  'large-transcript': largeTranscript,
  'wide-map': wideMap,
  'many-writes': manyWrites,
  check,
  studio,
};

function installPeers(): void {
  if (existsSync(benchFile('peers/node_modules'))) return;
  execFileSync('npm', ['ci', '--ignore-scripts'], { cwd: benchFile('peers'), stdio: ['ignore', 2, 2] });
}

/** Each scenario has a fresh server, so that none measures what another left behind. */
async function measure(scenario: Scenario, quick: boolean): Promise<Figure[]> {
  if (scenario.peers) installPeers();
  const lab = new Lab(quick);
  try {
    await lab.open(scenario.settings);
    return await scenario.measure(lab);
  } finally {
    await lab.close();
  }
}

program
  .name('npm run bench --')
  .addArgument(new Argument('[scenario...]', 'all by default').choices(Object.keys(SCENARIOS)))
  .option('--quick', 'small sizes, to see that it runs: the figures mean nothing', false)
  .option('--json', 'print the results as JSON', false)
  .parse();
const { quick, json } = program.opts<{ quick: boolean; json: boolean }>();
const say = json ? console.error : console.log;

const machine = await describeMachine();
printMachine(machine);
const results = [];
for (const name of program.args.length > 0 ? program.args : Object.keys(SCENARIOS)) {
  let figures: Figure[] = [];
  let error: string | undefined;
  const took = await timed(() =>
    measure(SCENARIOS[name]!, quick).then(
      (measured) => (figures = measured),
      (thrown: unknown) => (error = thrown instanceof Error ? thrown.stack : String(thrown)),
    ),
  );
  const seconds = Math.round(took / 1000);
  say([`\n${name} (${seconds} s)`, ...figures.map(describeFigure), ...(error ? [error] : [])].join('\n  '));
  results.push({ name, seconds, figures: figures.map(judged), error });
  if (error) process.exitCode = 1;
}
if (json) console.log(JSON.stringify({ machine, quick, results }, null, 2));

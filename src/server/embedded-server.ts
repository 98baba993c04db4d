// Temporal's own development server, on loopback.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { AgentError } from '../core/failure.js';
import { findTemporal } from './find-temporal.js';
import { freePort, isPortFree, LOOPBACK } from './ports.js';
import { lastWords, spawnTied } from './tied-process.js';
import { LABEL_INDEX } from '../format/names.js';

export interface ServerOptions {
  /** Temporal's CLI. The default is to find or install it. */
  program?: string;
  /** The default is to keep runs in memory. */
  dbFile?: string;
  /** The default is any free port. */
  port?: number;
  /** The default is no UI. */
  uiPort?: number;
  /** Where it serves Prometheus metrics. The default is any free port. */
  metricsPort?: number;
  /** Without the search attribute for labels, as a server is until somebody registers it. */
  stock?: boolean;
  /** More of the server's dynamic configuration, each as `key=value`. */
  settings?: readonly string[];
}

export interface EmbeddedServer {
  readonly address: string;
  readonly uiUrl?: string;
  /** Resolves with the server's last words, however it ends. */
  readonly ended: Promise<string>;
  stop(): Promise<void>;
}

/** By default the server dispatches ten tasks a second to a run, none eagerly, and holds back timers and continue-as-new for a second. */
const FAST_SETTINGS = [
  'system.enableActivityEagerExecution=true',
  'history.transferProcessorMaxPollRPS=10000',
  'history.workflowIdReuseMinimalInterval="0s"',
  'history.timerProcessorMaxTimeShift="10ms"',
];

const START_TIMEOUT_MS = 120_000;
/** The server waits long for open polls. What it has acknowledged is committed, so killing it loses nothing. */
const STOP_TIMEOUT_MS = 1500;
const START_ATTEMPTS = 3;

export function serverArguments(
  port: number,
  { dbFile, uiPort, metricsPort, stock, settings = [] }: ServerOptions,
): string[] {
  return [
    ...['server', 'start-dev', '--ip', LOOPBACK, '--port', `${port}`],
    ...(uiPort ? ['--ui-port', `${uiPort}`] : ['--headless']),
    ...(metricsPort ? ['--metrics-port', `${metricsPort}`] : []),
    ...(stock ? [] : ['--search-attribute', `${LABEL_INDEX}=KeywordList`]),
    ...(dbFile ? ['--db-filename', dbFile, '--sqlite-pragma', 'journal_mode=WAL'] : []),
    ...[...FAST_SETTINGS, ...settings].flatMap((setting) => ['--dynamic-config-value', setting]),
  ];
}

/** Without the user's settings for other servers, and without the server's call home for new versions. */
function serverEnvironment(): NodeJS.ProcessEnv {
  const others = Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_'));
  return { ...Object.fromEntries(others), TEMPORAL_VERSION_CHECK_DISABLED: '1' };
}

/** The server, or why it did not start. */
async function launch(program: string, port: number, options: ServerOptions): Promise<EmbeddedServer | string> {
  const child = spawnTied(program, serverArguments(port, options), serverEnvironment());
  const reason = lastWords(child);
  const ended = new Promise<string>((resolve) => {
    child.once('close', () => resolve(reason())).once('error', (error) => resolve(error.message));
  });
  // It prints its address once it serves.
  const serving = new Promise<undefined>((resolve) => {
    child.stdout.on('data', (text: string) => {
      if (text.includes(`:${port}`)) resolve(undefined);
    });
  });
  const killAfter = (ms: number): NodeJS.Timeout => setTimeout(() => child.kill('SIGKILL'), ms);
  const startTimer = killAfter(START_TIMEOUT_MS);
  const failure = await Promise.race([serving, ended]);
  clearTimeout(startTimer);
  return (
    failure ?? {
      address: `${LOOPBACK}:${port}`,
      uiUrl: options.uiPort ? `http://${LOOPBACK}:${options.uiPort}` : undefined,
      ended,
      async stop() {
        const stopTimer = killAfter(STOP_TIMEOUT_MS);
        child.kill();
        await ended;
        clearTimeout(stopTimer);
      },
    }
  );
}

async function requireFree(port: number | undefined, option: string): Promise<void> {
  if (!port || (await isPortFree(port))) return;
  throw new AgentError('PortInUse', `Port ${port} is in use. Stop what uses it, or choose another with ${option}.`);
}

/** A server that is killed while it makes its tables leaves a file that no later one can use. */
function guardFirstStart(dbFile: string): () => void {
  const marker = `${dbFile}.new`;
  if (existsSync(marker) || !existsSync(dbFile)) {
    writeFileSync(marker, '');
    for (const suffix of ['', '-journal', '-shm', '-wal']) rmSync(dbFile + suffix, { force: true });
  }
  return () => rmSync(marker, { force: true });
}

/** SQLite's words, and the system's. */
const WRITE_FAILURE =
  /disk I\/O|disk is full|no space left|quota|read-?only|unable to open database|file too large|SIGXFSZ/i;

function remedyFor(words: string, program: string, { dbFile }: ServerOptions): string {
  if (WRITE_FAILURE.test(words))
    return `Check that ${dbFile ? dirname(dbFile) : 'the temporary folder'} can be written, and that its disk has room.`;
  if (dbFile && /sql|database|schema/i.test(words)) return `If its data is damaged, move ${dirname(dbFile)} away.`;
  return `Check that ${program} is a current Temporal CLI.`;
}

/** Starts a server that ends when this process does, at the latest. */
export async function startEmbeddedServer(options: ServerOptions = {}): Promise<EmbeddedServer> {
  await requireFree(options.port, '--port');
  await requireFree(options.uiPort, '--ui-port');
  const program = options.program ?? (await findTemporal((note) => console.error(note)));
  const deadline = Date.now() + START_TIMEOUT_MS;
  for (let attempt = 1; ; attempt++) {
    const markStarted = options.dbFile ? guardFirstStart(options.dbFile) : undefined;
    const launched = await launch(program, options.port || (await freePort()), options);
    if (typeof launched !== 'string') {
      markStarted?.();
      return launched;
    }
    // Another process may take a port between its choice and the server's listening. The server may then crash
    // on a nil pointer, with no word of a port, so every failure but a timeout gets another attempt.
    if (attempt < START_ATTEMPTS && Date.now() < deadline) continue;
    const remedy = remedyFor(launched, program, options);
    throw new AgentError('ServerUnavailable', `The embedded Temporal server did not start: ${launched}. ${remedy}`);
  }
}

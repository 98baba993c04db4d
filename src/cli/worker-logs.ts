import { DefaultLogger, Runtime, type LogEntry, type LogLevel } from '@temporalio/worker';
import { messageOf } from '../core/failure.js';
import { toText } from '../core/text.js';
import { UsageError } from './exit.js';
import { printNote } from './output.js';
import { terminalLine } from './terminal-text.js';

const LEVELS: readonly LogLevel[] = ['TRACE', 'DEBUG', 'INFO', 'WARN', 'ERROR'];
/** What Temporal adds to every entry, and a line can do without. */
const NOISE = /^(sdkComponent|taskToken|namespace|taskQueue|isLocal|runId|workflowRunId|workflowType|activityId)$/;

let installed = false;

function levelAskedFor(): LogLevel | undefined {
  const asked = process.env.POLDER_LOG_LEVEL;
  const level = LEVELS.find((name) => name === asked?.toUpperCase());
  if (level || !asked) return level;
  throw new UsageError(`POLDER_LOG_LEVEL is "${asked}". Use one of ${LEVELS.join(', ')}.`);
}

function logLine({ level, message, meta = {} }: LogEntry): string {
  const fields = Object.entries<unknown>(meta)
    .filter(([name, value]) => value !== undefined && !NOISE.test(name))
    .map(([name, value]) => `${name}=${fieldText(value)}`);
  return terminalLine([new Date().toISOString(), level, message, ...fields].join(' '));
}

function fieldText(value: unknown): string {
  try {
    return value instanceof Error ? JSON.stringify(value.message) : toText(value);
  } catch {
    return messageOf(value);
  }
}

/**
 * Call it before anything that uses Temporal's worker. The app's own logs show from INFO, and Temporal's
 * from `temporalLevel`. The command line handles signals itself.
 */
export function installRuntime(temporalLevel: LogLevel = 'ERROR'): void {
  if (installed) return;
  installed = true;
  const asked = levelAskedFor();
  const logger = new DefaultLogger(asked ?? 'INFO', (entry) => {
    const isTemporals = ['worker', 'core'].includes(entry.meta?.sdkComponent as string);
    if (isTemporals && LEVELS.indexOf(entry.level) < LEVELS.indexOf(asked ?? temporalLevel)) return;
    printNote(logLine(entry));
  });
  const logging = { filter: { core: asked ?? temporalLevel, other: 'ERROR' }, forward: {} } as const;
  try {
    Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging } });
  } catch {
    // polder.config.ts has installed its own, for metrics perhaps.
  }
}

// Brings a recording's values to the app's schemas, by the migrations that the app declares, and its position to its graph.
import { AgentError, errorOf, messageOf, type Result } from '../../core/failure.js';
import type { Json } from '../../core/json.js';
import { validate, validateNow, type Schema, type ValueMigration } from '../../core/schema.js';
import { decodeValue, encodeValue } from '../../core/values.js';
import type { StoredEntry } from '../../format/ledger.js';
import type { Opening, Recording, Step } from '../../format/recording.js';
import { storageKeysOf } from '../../graph/agent-keys.js';
import { Renames } from '../../graph/renames.js';
import type { KeyDefinition } from '../../graph/storage-key.js';
import { PRIVATE_PREFIX } from '../../interpreter/store.js';
import { agentNamed, type App } from '../load-app.js';
import { mayBeParsed } from './parsed-values.js';
import { fitPosition } from './position.js';
import { withEachValue } from './saved-values.js';

/** A value with a schema. `declare` says how to give it a migration. */
interface Shaped {
  readonly what: string;
  readonly schema: Schema;
  readonly migrate: ValueMigration<unknown> | undefined;
  readonly declare: string;
}

function refusal(message: string): AgentError {
  return errorOf({ code: 'CodeChanged', message });
}

export class Fitting {
  /** The values that a migration has changed, in words. */
  readonly migrated: Set<string> = new Set();

  constructor(private readonly app: App) {}

  private migrate({ what, migrate, declare }: Shaped, stored: Json, misfit: Result<never>): unknown {
    if (!migrate) throw refusal(`${misfit.ok ? '' : misfit.error.message}. ${declare}.`);
    this.migrated.add(what);
    try {
      return migrate(decodeValue(stored));
    } catch (error) {
      throw refusal(`The migration of ${what} threw: ${messageOf(error)}. Mend it.`);
    }
  }

  private stored(what: string, value: unknown, checked: Result<unknown>): Json {
    if (!checked.ok) throw refusal(`${checked.error.message}. Mend the migration.`);
    return encodeValue(value, `The migration of ${what}`);
  }

  /** `isParsed`: the run holds what the schema gave, and not what it was given. */
  private async value(shaped: Shaped, stored: Json, isParsed: boolean): Promise<Json> {
    const { what, schema } = shaped;
    const before = await validate(schema, decodeValue(stored), 'CodeChanged', `The schema refuses ${what}`);
    if (before.ok || (isParsed && (await mayBeParsed(schema, decodeValue(stored))))) return stored;
    const value = this.migrate(shaped, stored, before);
    const after = await validate(schema, value, 'CodeChanged', `The schema refuses the migration of ${what}`);
    return this.stored(what, isParsed && after.ok ? after.value : value, after);
  }

  private keyValue(keys: ReadonlyMap<string, KeyDefinition>, storeName: string, stored: Json): Json {
    // A local key's own name follows the id of its graph's visit.
    const name = storeName.startsWith(`${PRIVATE_PREFIX}local/`) ? storeName.replace(/^.*#\d+\//s, '') : storeName;
    const { schema, migrate } = keys.get(name) ?? {};
    const what = `the stored value of "${name}"`;
    const before = schema && validateNow(schema, decodeValue(stored), 'CodeChanged', `The schema refuses ${what}`);
    if (!before || before.ok) return stored;
    const declare = `Declare createStorageKey('${name}', schema, { migrate })`;
    const value = this.migrate({ what, schema, migrate, declare }, stored, before);
    return this.stored(
      what,
      value,
      validateNow(schema, value, 'CodeChanged', `The schema refuses the migration of ${what}`),
    );
  }

  private async result(tool: string, result: Result<Json> | undefined): Promise<Result<Json> | undefined> {
    const { output: schema, migrateResult: migrate, modelView } = this.app.tools.get(tool)?.implementation ?? {};
    // What an MCP tool has told a model is not its output, and a step does not say who called.
    if (!schema || !result?.ok || modelView) return result;
    const shaped = { what: `a recorded result of ${tool}`, schema, migrate, declare: `Give ${tool} a migrateResult` };
    return { ok: true, value: await this.value(shaped, result.value, true) };
  }

  /** Only an `undo` will ever be given these results. */
  private entries(entries: readonly StoredEntry[]): Promise<StoredEntry[]> {
    const fit = async (entry: StoredEntry): Promise<StoredEntry> =>
      this.app.tools.get(entry.tool)?.implementation.migrateResult
        ? { ...entry, result: await this.result(entry.tool, entry.result) }
        : entry;
    return Promise.all(entries.map(fit));
  }

  private async step(step: Step): Promise<Step> {
    if (step.kind === 'read' || step.kind === 'write')
      return { ...step, result: await this.result(step.tool, step.result) };
    if ((step.kind === 'verify' || step.kind === 'settle') && step.finding && 'result' in step.finding) {
      const result = (await this.result(step.tool, step.finding.result)) ?? step.finding.result;
      return { ...step, finding: { ...step.finding, result } };
    }
    if (step.kind !== 'agent') return step;
    const ledger = step.ledger && { ...step.ledger, entries: await this.entries(step.ledger.entries) };
    return { ...step, ledger, recording: step.recording && (await this.recording(step.recording, true)) };
  }

  /** A sub-agent that starts from its input is given that by its parent's new code. */
  async opening(name: string, { input, storage, state }: Opening, isSubAgent = false): Promise<Opening> {
    const agent = agentNamed(this.app, name);
    const keys = storageKeysOf(agent);
    const what = `the input of ${agent.name}`;
    const shaped = { what, schema: agent.input, migrate: agent.migrateInput, declare: 'Give the agent a migrateInput' };
    if (!state) {
      const seeds = Object.entries(storage ?? {}).map(
        ([name, value]) => [name, this.keyValue(keys, name, value)] as const,
      );
      return { input: isSubAgent ? input : await this.value(shaped, input, false), storage: Object.fromEntries(seeds) };
    }
    const moved = fitPosition(state, agent, new Renames(agent.strategy));
    const fitted = withEachValue(moved, ([name, value]) =>
      value === undefined ? [name] : [name, this.keyValue(keys, name, value)],
    );
    const ledger = fitted.ledger && { ...fitted.ledger, entries: await this.entries(fitted.ledger.entries) };
    return { input, state: { ...fitted, ledger, agentInput: await this.value(shaped, state.agentInput, true) } };
  }

  /** It rejects with `CodeChanged`, or with `UnknownAgent`, if that cannot be done. */
  async recording(recording: Recording, isSubAgent = false): Promise<Recording> {
    const opening = await this.opening(recording.agent, recording, isSubAgent);
    const steps: Step[] = [];
    for (const step of recording.steps) steps.push(await this.step(step));
    return { ...recording, ...opening, steps, entries: await this.entries(recording.entries) };
  }
}

// The data-flow check: reads that may find nothing, merges that may collide, and fields that a schema rules out.
import { converterOf, type Schema } from '../../core/schema.js';
import { suggestion } from '../../core/text.js';
import type { AgentDefinition } from '../agent-definition.js';
import type { Placeholder } from '../annotations.js';
import type { GraphNode } from '../node.js';
import type { ForkDefinition } from '../parallel.js';
import { keyDefinition, type AnyKey } from '../storage-key.js';
import type { GraphProblem } from '../validate.js';
import { everyNode } from '../walk.js';
import { abridged, contractOf, keysWrittenBy, reachesStorage, reportedPath } from './declared.js';
import { KeyFlow, type Read } from './key-flow.js';
import { KeyIndex, NO_KEYS, overlap, union, type Keys } from './keys.js';
import { retrace } from './trail.js';

export interface CheckReport {
  errors: GraphProblem[];
  /** Where code without a contract decides whether the graph is sound. */
  warnings: GraphProblem[];
}

type Finding = GraphProblem & { certain: boolean };
type Nodes = ReadonlyMap<GraphNode, string>;

/** Names in a template that are not storage keys. */
const RESERVED_NAMES: readonly string[] = ['input', 'agentInput'];

/** The paths of the nodes that declare a write, by key. */
function writersIn(nodes: Nodes): Map<string, string[]> {
  const writers = new Map<string, Set<string>>();
  for (const [node, path] of nodes) {
    for (const { name } of keysWrittenBy(node)) {
      writers.set(name, (writers.get(name) ?? new Set<string>()).add(reportedPath(node, path)));
    }
  }
  return new Map([...writers].map(([name, paths]) => [name, [...paths]]));
}

function nearest(key: string, known: readonly string[], inTemplate: boolean): string {
  if (!inTemplate) return suggestion(key, known);
  const all = [...known, ...RESERVED_NAMES];
  const holder = all.find((name) => key.startsWith(`${name}.`) && !RESERVED_NAMES.includes(name));
  const near = holder === undefined ? suggestion(key, all) : '';
  const owner = holder ?? all.find((name) => key.startsWith(`${name}.`));
  if (near || owner === undefined) return near;
  return ` For a field of "${owner}", write #{${owner}:${key.slice(owner.length + 1)}}.`;
}

function describeRead(key: string, bit: Keys, read: Read, writers: ReadonlyMap<string, string[]>): string {
  const { steps, cause, doubt } = retrace(read.trail, bit);
  const placeholder = read.reader.annotations.placeholders?.find(({ name }) => name === key);
  const reads = placeholder ? `Its template has ${placeholder.text}, and the key "${key}"` : `It reads "${key}", which`;
  const written = writers.get(key);
  const hint = written ? '' : nearest(key, [...writers.keys()], placeholder !== undefined);
  const remedy = written
    ? `It is written by ${abridged(written).join(', ')}. Write it on this path too, or list it in optionalReads and read it with get().`
    : `No node declares that it writes this key.${hint} Correct the name, write the key before this node, or list it in the agent's "seeded".`;
  const path = `on the path ${['nodeStart', ...abridged(steps)].join(' → ')}.`;
  return read.certain
    ? `${reads} has no value ${path} ${cause ?? remedy}`
    : `${reads} may have no value ${path} ${[cause, doubt].filter(Boolean).join(' ')}${hint}`;
}

export function keysReadIn(nodes: Nodes): AnyKey[] {
  return [...nodes.keys()].flatMap((node) => contractOf(node)?.reads ?? []);
}

function* unwrittenReads({ reads }: KeyFlow, index: KeyIndex, nodes: Nodes): Iterable<Finding> {
  const writers = writersIn(nodes);
  for (const name of new Set(keysReadIn(nodes).map((key) => key.name))) {
    for (const [node, read] of reads.get(name) ?? []) {
      yield { node, message: describeRead(name, index.of([{ name }]), read, writers), certain: read.certain };
    }
  }
}

function keptWithoutReducer({ merge }: ForkDefinition): AnyKey[] {
  return 'keep' in merge ? merge.keep.filter((key) => !keyDefinition(key).reducer) : [];
}

/** The keys that two branches have, or two runs of a map's one branch. */
function shared({ kind, branches }: ForkDefinition, keysOf: (branch: GraphNode) => Keys): Keys {
  let [once, twice] = [NO_KEYS, NO_KEYS];
  for (const keys of branches.map(keysOf)) [once, twice] = [once | keys, twice | (once & keys)];
  return kind === 'map' ? once : twice;
}

function* mergeConflicts(fork: ForkDefinition, path: string, flow: KeyFlow, index: KeyIndex): Iterable<Finding> {
  const contested = shared(fork, (branch) => index.changedBy(branch));
  const keys = keptWithoutReducer(fork).filter((key) => overlap(index.of([key]), contested));
  if (keys.length === 0) return;
  const alwaysWritten = shared(fork, (branch) => {
    const ends = [...flow.fromNothing(branch)].filter(([tag]) => !tag.endsWith('failed'));
    const always = index.of([branch.core.annotations.errorKey]) | ~union(ends.map(([, { absent }]) => absent));
    return index.changedBy(branch) & always;
  });
  for (const key of keys) {
    const bit = index.of([key]);
    const certain = overlap(alwaysWritten, bit);
    const writers = fork.branches.filter((branch) => overlap(index.changedBy(branch), bit));
    const listed = abridged(writers.map(({ name }) => `"${name}"`)).join(' and ');
    const verb = certain ? 'write' : 'may write';
    const who =
      fork.kind === 'map' ? `the runs of ${listed}, one for each item, ${verb}` : `the branches ${listed} ${verb}`;
    const message = `It keeps "${key.name}" with no reducer, and ${who} it. Keep withReducer(key, combine), or give each branch its own key.`;
    yield { node: path, message, certain };
  }
}

interface Shape {
  type?: unknown;
  properties?: Record<string, Shape>;
  additionalProperties?: unknown;
  items?: Shape;
}

const WITHOUT_FIELDS: readonly unknown[] = ['string', 'number', 'integer', 'boolean'];

function shapeOf(schema: Schema): Shape {
  try {
    return converterOf(schema)?.output({ target: 'draft-2020-12', libraryOptions: { unrepresentable: 'any' } }) ?? {};
  } catch {
    // Not every schema can describe what it gives, and then nothing is known.
    return {};
  }
}

/** What is wrong with a placeholder's fields, if the schema rules them out. */
function fieldProblem({ text, fields }: Placeholder, schema: Schema): string | undefined {
  let shape: Shape | undefined = fields.length > 0 ? shapeOf(schema) : undefined;
  for (const field of fields) {
    if (!shape) return undefined;
    const known = Object.keys(shape.properties ?? {});
    if (!known.includes(field) && (shape.additionalProperties === false || WITHOUT_FIELDS.includes(shape.type))) {
      return `Its template has ${text}, and the value's schema has no field "${field}" there.${suggestion(field, known)} Correct the template or the schema.`;
    }
    shape = shape.type === 'array' ? shape.items : shape.properties?.[field];
  }
  return undefined;
}

function* unknownFields(agent: AgentDefinition, nodes: Nodes): Iterable<Finding> {
  const schemas = new Map<string, Schema>();
  for (const node of nodes.keys()) {
    const { outputKey, output } = node.annotations;
    for (const { name, schema } of keysWrittenBy(node).map(keyDefinition)) if (schema) schemas.set(name, schema);
    if (outputKey && output) schemas.set(outputKey.name, output);
  }
  for (const { name, schema } of (agent.seeded ?? []).map(keyDefinition)) if (schema) schemas.set(name, schema);
  schemas.delete('input');
  schemas.set('agentInput', agent.input);
  for (const [node, path] of nodes) {
    for (const placeholder of node.annotations.placeholders ?? []) {
      const schema = schemas.get(placeholder.name);
      const message = schema && fieldProblem(placeholder, schema);
      if (message) yield { node: reportedPath(node, path), message, certain: false };
    }
  }
}

/** For an agent whose graphs have no structural mistake. */
export function checkDataFlow(agent: AgentDefinition): CheckReport {
  const { strategy, tools = [], seeded = [] } = agent;
  const nodes = everyNode(strategy);
  const forks = [...nodes].flatMap(([{ definition }, path]) => ('merge' in definition ? [{ definition, path }] : []));
  const kept = forks.flatMap(({ definition }) => keptWithoutReducer(definition));
  const index = new KeyIndex(strategy, [...keysReadIn(nodes), ...kept]);
  const flow = new KeyFlow(index, strategy);
  flow.follow(tools.some(reachesStorage), index.of(seeded));
  const conflicts = forks.flatMap(({ definition, path }) => [...mergeConflicts(definition, path, flow, index)]);
  const report: CheckReport = { errors: [], warnings: [] };
  const findings = [...unwrittenReads(flow, index, nodes), ...conflicts, ...unknownFields(agent, nodes)];
  for (const { certain, ...problem } of findings) report[certain ? 'errors' : 'warnings'].push(problem);
  return report;
}

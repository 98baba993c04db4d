// The data-flow check: reads that may find nothing, merges that may collide, and fields that a schema rules out.
import type { Schema } from '../../core/schema.js';
import { suggestion } from '../../core/text.js';
import type { AgentDefinition } from '../agent-definition.js';
import type { Placeholder } from '../annotations.js';
import type { GraphNode } from '../node.js';
import type { ForkDefinition } from '../parallel.js';
import { keyDefinition } from '../storage-key.js';
import type { GraphProblem } from '../validate.js';
import { everyNode } from '../walk.js';
import { changes, contractOf, keysWrittenBy, reachesStorage, reportedPath } from './declared.js';
import { AT_START, KeyFlow, type Read } from './key-flow.js';
import { flowOf, MISSING, WRITTEN } from './presence.js';

export interface CheckReport {
  errors: GraphProblem[];
  /** Where code without a contract decides whether the graph is sound. */
  warnings: GraphProblem[];
}

type Finding = GraphProblem & { certain: boolean };
type Nodes = ReadonlyMap<GraphNode, string>;

const SHOWN_STEPS = 16;
/** Names in a template that are not storage keys. */
const RESERVED_NAMES: readonly string[] = ['input', 'agentInput'];

function route(trail: readonly string[]): string {
  const half = SHOWN_STEPS / 2;
  const steps = trail.length > SHOWN_STEPS ? [...trail.slice(0, half), '…', ...trail.slice(-half)] : trail;
  return ['nodeStart', ...steps].join(' → ');
}

/** The paths of the nodes that declare a write, by key. */
function writersIn(nodes: Nodes): Map<string, Set<string>> {
  const writers = new Map<string, Set<string>>();
  for (const [node, path] of nodes) {
    for (const { name } of keysWrittenBy(node)) {
      writers.set(name, new Set([...(writers.get(name) ?? []), reportedPath(node, path)]));
    }
  }
  return writers;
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

function describeRead(key: string, { reader, presence }: Read, writers: ReadonlyMap<string, Set<string>>): string {
  const { trail, cause, doubt, level } = presence;
  const placeholder = reader.annotations.placeholders?.find(({ name }) => name === key);
  const reads = placeholder ? `Its template has ${placeholder.text}, and the key "${key}"` : `It reads "${key}", which`;
  const written = [...(writers.get(key) ?? [])];
  const hint = written.length > 0 ? '' : nearest(key, [...writers.keys()], placeholder !== undefined);
  const remedy =
    written.length > 0
      ? `It is written by ${written.join(', ')}. Write it on this path too, or list it in optionalReads and read it with get().`
      : `No node declares that it writes this key.${hint} Correct the name, or write the key before this node.`;
  const path = `on the path ${route(trail)}.`;
  return level === MISSING
    ? `${reads} has no value ${path} ${cause ?? remedy}`
    : `${reads} may have no value ${path} ${[cause, doubt].filter(Boolean).join(' ')}${hint}`;
}

function* unwrittenReads({ strategy, tools = [] }: AgentDefinition, nodes: Nodes): Iterable<Finding> {
  const writers = writersIn(nodes);
  const read = [...nodes.keys()].flatMap((node) => contractOf(node)?.reads ?? []);
  const site = { path: strategy.name, local: false, workflowTools: tools.some(reachesStorage) };
  for (const key of new Set(read.map(({ name }) => name))) {
    const flow = new KeyFlow(key, strategy.name);
    flow.node(strategy, flowOf(AT_START), site);
    for (const [node, found] of flow.reads) {
      yield { node, message: describeRead(key, found, writers), certain: found.presence.level === MISSING };
    }
  }
}

function* mergeConflicts({ kind, branches, merge }: ForkDefinition, path: string): Iterable<Finding> {
  for (const { name: key, reducer } of 'keep' in merge ? merge.keep.map(keyDefinition) : []) {
    const writers = branches.filter((branch) => changes(branch, key));
    const needed = kind === 'map' ? 1 : 2;
    if (reducer || writers.length < needed) continue;
    const always = (branch: GraphNode): boolean =>
      branch.core.annotations.errorKey?.name === key ||
      [...new KeyFlow(key, path).fromNothing(branch, { path, local: false, workflowTools: true })].every(
        ([tag, { level }]) => tag.endsWith('failed') || level === WRITTEN,
      );
    const certain = writers.filter(always).length >= needed;
    const listed = writers.map(({ name }) => `"${name}"`).join(' and ');
    const verb = certain ? 'write' : 'may write';
    const who = kind === 'map' ? `the runs of ${listed}, one for each item, ${verb}` : `the branches ${listed} ${verb}`;
    const message = `It keeps "${key}" with no reducer, and ${who} it. Keep withReducer(key, combine), or give each branch its own key.`;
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
    return schema['~standard'].jsonSchema.output({
      target: 'draft-2020-12',
      libraryOptions: { unrepresentable: 'any' },
    });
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
  const nodes = everyNode(agent.strategy);
  const conflicts = [...nodes].flatMap(([{ definition }, path]) =>
    'merge' in definition ? [...mergeConflicts(definition, path)] : [],
  );
  const report: CheckReport = { errors: [], warnings: [] };
  const findings = [...unwrittenReads(agent, nodes), ...conflicts, ...unknownFields(agent, nodes)];
  for (const { certain, ...problem } of findings) report[certain ? 'errors' : 'warnings'].push(problem);
  return report;
}

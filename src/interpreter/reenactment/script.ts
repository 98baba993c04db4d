// The steps of a recording, and which call of the new code has taken each.
import { lastName, outerOf, parseVisitId, visitOfCall } from '../../format/ids.js';
import type { Played, Recording, Step, StepOf } from '../../format/recording.js';
import type { GraphNode } from '../../graph/node.js';
import { placeNode, type PlacedNode } from '../../graph/renames.js';
import type { CallSite } from '../effects.js';

/** A visit, as the recording may know it. */
interface KnownVisit {
  readonly placed: PlacedNode;
  /** It and the visits around it. Only a branch that nothing else tells apart has an `index`. */
  readonly levels: readonly { names: readonly string[]; number?: number; index?: number }[];
}

/** The branches of a `parallel` go by their names, so that they can be put in another order. */
function needsIndex(fork: GraphNode | undefined, branch: GraphNode): boolean {
  const definition = fork?.core.definition;
  if (!definition || !('branches' in definition)) return false;
  return definition.kind === 'map' || definition.branches.filter(({ name }) => name === branch.name).length > 1;
}

function isInLanes({ id }: Step, visit: KnownVisit): boolean {
  const lanes = visit.levels.filter(({ index }) => index !== undefined);
  // The history may not tell: a timer has no id, and a very long one is shortened.
  if (lanes.length === 0 || !id.includes('#') || id.includes('…')) return true;
  const levels = parseVisitId(id);
  return lanes.every(({ names, index }) => levels.some(({ name, branch }) => branch === index && names.includes(name)));
}

export class Script {
  /** In the order in which the new code came to them. */
  readonly played: Map<Step, Played> = new Map();
  private readonly visits = new Map<string, KnownVisit>();
  private readonly indexes: Map<Step, number>;
  /** Those that no call has taken. */
  private readonly free = new Map<Step['kind'], Set<Step>>();

  constructor(readonly recording: Recording) {
    this.indexes = new Map(recording.steps.map((step, index) => [step, index]));
    for (const step of recording.steps) this.free.set(step.kind, (this.free.get(step.kind) ?? new Set()).add(step));
  }

  entered(node: GraphNode, visit: string): void {
    const outer = this.visits.get(outerOf(visit));
    const placed = placeNode(node, outer?.placed);
    const { visit: number, branch } = parseVisitId(visit).at(-1) ?? {};
    const index = needsIndex(outer?.placed.node, node) ? branch : undefined;
    const own = { names: [node.name, ...placed.paths.map(lastName)], number, index };
    this.visits.set(visit, { placed, levels: [...(outer?.levels ?? []), own] });
  }

  /** Whether a step was made at this call's node and in its lane, under any name that the node has had. */
  isAt(site: CallSite, step: Step): boolean {
    const visit = this.visits.get(visitOfCall(site.id));
    if (!visit) return step.node === site.node;
    return visit.placed.paths.includes(step.node) && isInLanes(step, visit);
  }

  /** Whether a step was also made in this round of every loop around the visit. */
  isOfRound(visit: string, step: Step): boolean {
    const levels = this.visits.get(visit)?.levels ?? [];
    return parseVisitId(step.id).every(({ name, visit: number }) => {
      const namesakes = levels.filter(({ names }) => names.includes(name));
      return namesakes.length === 0 || namesakes.some((level) => level.number === number);
    });
  }

  /** The oldest step that fits and that no call has taken. */
  find<Kind extends Step['kind']>(kind: Kind, fits: (step: StepOf<Kind>) => boolean): StepOf<Kind> | undefined {
    for (const step of this.free.get(kind) ?? []) if (fits(step as StepOf<Kind>)) return step as StepOf<Kind>;
    return undefined;
  }

  /** The same at a call's own place. */
  findAt<Kind extends Step['kind']>(
    site: CallSite,
    kind: Kind,
    fits: (step: StepOf<Kind>) => boolean = () => true,
  ): StepOf<Kind> | undefined {
    return this.find(kind, (step) => this.isAt(site, step) && fits(step));
  }

  /** The same anywhere, though one at the call's own place comes first. */
  findNear<Kind extends Step['kind']>(
    site: CallSite,
    kind: Kind,
    fits: (step: StepOf<Kind>) => boolean,
  ): StepOf<Kind> | undefined {
    return this.findAt(site, kind, fits) ?? this.find(kind, fits);
  }

  take(step: Step, { id, node, key }: Pick<Played, 'id' | 'node' | 'key'>): void {
    this.free.get(step.kind)?.delete(step);
    this.played.set(step, { step: this.indexes.get(step) ?? step, id, node, key });
  }

  giveBack(step: Step): void {
    this.played.delete(step);
  }

  indexOf(step: Step): number {
    return this.indexes.get(step) ?? -1;
  }

  get untaken(): Step[] {
    return this.recording.steps.filter((step) => !this.played.has(step));
  }
}

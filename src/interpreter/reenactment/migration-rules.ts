// Which recorded step each call of the new code gets in a migration, and when the migration must not happen.
// A plan and the migrated run both go by these rules.
import type { Failure } from '../../core/failure.js';
import { hashJson } from '../../core/hash.js';
import type { Json } from '../../core/json.js';
import { hashArguments, type StoredEntry } from '../../format/ledger.js';
import { addressHash } from '../../format/mailbox.js';
import { substanceOf, type HumanRequest } from '../../format/people.js';
import {
  isOpen,
  type AgentStep,
  type MadeCall,
  type MigrationOrders,
  type ModelStep,
  type RequestStep,
  type Step,
} from '../../format/recording.js';
import type { Renames } from '../../graph/renames.js';
import { hashOfMessage } from '../../prompt/transcript.js';
import { checkDecision } from '../decisions.js';
import type { Book } from '../ledger/book.js';
import * as why from './misfits.js';
import type { Call, CallOf, Reenactment, Rules, Ruling } from './reenactment.js';
import type { Script } from './script.js';

/** What becomes of a call that the new code adds before the run's position. */
export interface NewCalls {
  make(call: CallOf<'model' | 'read'>): Promise<MadeCall> | 'now' | 'never';
  /** For one that the operator has allowed. A plan makes none, and looks ahead with a guessed result. */
  readonly writes: 'now' | 'guessed';
}

/** A loop may write until a result tells it to stop, which no guessed one does. */
const MOST_GUESSES = 100;

/** The writes of a sub-agent, and of its own, that the world may know of. */
function entriesOf({ recording, ledger }: AgentStep): StoredEntry[] {
  const below = recording?.steps.flatMap((step) => (step.kind === 'agent' ? entriesOf(step) : [])) ?? [];
  const own = [...(recording?.entries ?? ledger?.entries ?? []), ...(recording?.state?.ledger?.entries ?? [])];
  return [...own.filter((one) => one.status !== 'failed' || one.doubt), ...below];
}

/** Whether the world may know of a step, so that the new code must come to it. */
function hasEffect(step: Step): boolean {
  if (step.kind === 'write') return step.outcome === 'done' || step.outcome === 'threw' || step.outcome === 'cutOff';
  if (step.kind === 'publish') return true;
  return step.kind === 'agent' && (step.ledger?.complete === false || entriesOf(step).length > 0);
}

function askedCall({ request }: RequestStep): { name: string; args: Json } {
  return request.kind === 'approval' ? { ...request.call, args: request.call.args as Json } : { name: '', args: null };
}

export function wordingOf(request: HumanRequest): string {
  return hashJson([request.kind === 'question' && request.question, request.data]);
}

export class MigrationRules implements Rules {
  misfit: Failure | undefined;
  /** The calls that the code adds. */
  readonly added: Call[] = [];
  /** A branch stands at a new call that was not made, so nothing is known of what follows. */
  isCutShort = false;
  /** A new write has been given a guessed result, so a failure from there on may be the guess's. */
  isGuessing = false;
  /** The keys of model calls whose reply went to another call, before their own came. */
  readonly misplaced: string[] = [];
  private guesses = 0;
  private readonly script: Script;
  private readonly lent = new Set<ModelStep>();
  /** Tools with a call that skipped its approval, because it has been made. */
  private readonly unasked = new Set<string>();

  constructor(
    private readonly reenactment: Reenactment,
    private readonly renames: Renames,
    private readonly orders: Pick<MigrationOrders, 'allow' | 'accept' | 'exact'>,
    private readonly newCalls: NewCalls,
  ) {
    this.script = reenactment.script;
  }

  private refuse(failure: Failure): 'never' {
    this.misfit ??= failure;
    this.reenactment.playback.stop();
    return 'never';
  }

  private accepts(node: string): boolean {
    return this.orders.accept.some((name) => `/${node}`.endsWith(`/${name}`));
  }

  private isGone({ node }: Step): boolean {
    return !this.renames.find(node) && !this.accepts(node);
  }

  /** A call that is new, unless it is a recorded one whose node has another name now. */
  private add(call: Call, ruling: () => Ruling, isAlike: (step: Step) => boolean = () => true): Ruling {
    const gone = this.script.find<Step['kind']>(call.kind, (step) => isAlike(step) && this.isGone(step));
    if (gone) return this.refuse(why.stepGone(gone, call.site.node));
    this.added.push(call);
    const ruled = ruling();
    this.isCutShort ||= ruled === 'never';
    return ruled;
  }

  private addEffect(call: Call, name: string, what: string, ruling: () => Ruling = () => 'later'): Ruling {
    if (this.orders.allow.includes(name)) return this.add(call, ruling, () => false);
    return this.refuse(why.newEffect(call.site.node, what, name));
  }

  /** A guess would get into its prompt or its arguments, so none is made past one. */
  private make(call: CallOf<'model' | 'read'>): Ruling {
    return this.isGuessing ? 'never' : this.newCalls.make(call);
  }

  private perform(call: CallOf<'write' | 'publish'>): Ruling {
    if (this.newCalls.writes === 'now') return 'now';
    if (++this.guesses > MOST_GUESSES) return 'never';
    this.isGuessing = true;
    const { id, node, key } = call.site;
    const { now } = this.reenactment.playback;
    const step = { id, node, startedAt: now, end: { at: now, order: 0 } };
    if (call.kind === 'publish') return { ...step, kind: 'publish', address: call.address, event: call.event };
    const { tool, args, hash } = call;
    return {
      ...step,
      kind: 'write',
      key,
      tool: tool.name,
      args,
      hash,
      outcome: 'done',
      result: { ok: true, value: {} },
    };
  }

  /** For a new call of a tool that a sub-agent has called, unless the code has come to that sub-agent. */
  private refuseIfInlined({ site, tool }: CallOf<'write' | 'approval'>): 'never' | undefined {
    const mayHaveCalled = (step: AgentStep): boolean =>
      step.ledger?.complete === false || entriesOf(step).some((entry) => entry.tool === tool.name);
    const caller = this.script.find('agent', mayHaveCalled);
    return caller && this.refuse(why.calledBySubAgent(site.node, tool.name, caller));
  }

  ruleOn(call: Call): Ruling {
    if (this.misfit) return 'never';
    switch (call.kind) {
      case 'model':
        return this.model(call);
      case 'read':
        return this.read(call);
      case 'write':
        return this.write(call);
      case 'approval':
        return this.approval(call);
      case 'question':
        return this.question(call);
      case 'event':
        return this.event(call);
      case 'publish':
        return this.publish(call);
      case 'agent':
        return this.agent(call);
      case 'sleep':
      case 'message':
        return this.script.findAt(call.site, call.kind) ?? this.add(call, () => 'later');
      default:
        return this.aboutEntry(call);
    }
  }

  /** A reply stays though its prompt has changed. The last message only tells the calls of one node apart. */
  private model(call: CallOf<'model'>): Ruling {
    const { site } = call;
    const last = call.call.transcript.last && hashOfMessage(call.call.transcript.last);
    const same = this.script.findAt(site, 'model', (step) => step.last === last);
    if (same) return same;
    const own = [...this.lent].find((step) => step.last === last && this.script.isAt(site, step));
    if (own) this.misplaced.push(own.key);
    const next = this.script.findAt(site, 'model', ({ key }) => !this.orders.exact.includes(key));
    if (next) this.lent.add(next);
    return next ?? this.add(call, () => this.make(call));
  }

  private read(call: CallOf<'read'>): Ruling {
    const isSame = (step: Step): boolean =>
      step.kind === 'read' && step.tool === call.tool.name && step.hash === call.hash;
    return this.script.findAt(call.site, 'read', isSame) ?? this.add(call, () => this.make(call), isSame);
  }

  private write(call: CallOf<'write'>): Ruling {
    const { site, tool, args, hash } = call;
    const same = this.script.findNear(site, 'write', (step) => step.tool === tool.name && step.hash === hash);
    if (same) return same;
    const other = this.script.findNear(site, 'write', (step) => step.tool === tool.name && hasEffect(step));
    if (other && this.orders.accept.includes(tool.name)) return other;
    if (other) return this.refuse(why.otherArguments(site.node, other, args));
    // A plan may not see past a new write, so it must not be one that may take a recorded write's place.
    const replaced = this.script.find(
      'write',
      (step) => hasEffect(step) && !this.accepts(step.node) && (this.script.isAt(site, step) || this.isGone(step)),
    );
    if (replaced && this.orders.allow.includes(tool.name)) return this.refuse(why.writeNotReached(replaced));
    if (this.unasked.has(tool.name))
      return this.refuse(why.misfit(site.node, `The code would call ${tool.name} once more than the run has.`));
    return this.refuseIfInlined(call) ?? this.addEffect(call, tool.name, `call ${tool.name}`, () => this.perform(call));
  }

  private approval(call: CallOf<'approval'>): Ruling {
    const { site, tool, args, hash } = call;
    const isOfTool = (step: RequestStep): boolean => askedCall(step).name === tool.name;
    const same = this.script.findNear(
      site,
      'approval',
      (step) => isOfTool(step) && hashArguments(askedCall(step).args) === hash,
    );
    if (same) return isOpen(same) && this.isGone(same) ? this.refuse(why.stepGone(same, site.node)) : same;

    const isAccepted = this.orders.accept.includes(tool.name);
    const made = this.script.findNear(
      site,
      'write',
      (step) => step.tool === tool.name && hasEffect(step) && (isAccepted || step.hash === hash),
    );
    if (made) {
      this.unasked.add(tool.name);
      const approved = this.script.findAt(site, 'approval', (step) => isOfTool(step) && !isOpen(step));
      return approved?.decision?.action === 'approve' ? approved : this.passed(call);
    }
    const written = this.script.findAt(site, 'write', (step) => step.tool === tool.name && hasEffect(step));
    if (written) return this.refuse(why.otherArguments(site.node, written, args));
    const other = this.script.findNear(site, 'approval', isOfTool);
    if (other && !this.orders.allow.includes(tool.name))
      return this.refuse(why.otherApproval(site.node, tool.name, askedCall(other).args, args));
    return this.refuseIfInlined(call) ?? this.addEffect(call, tool.name, `call ${tool.name}`);
  }

  /** Nobody is asked about a call that has been made. */
  private passed({ site: { id, node, key }, tool, args }: CallOf<'approval'>): RequestStep {
    const cue = { at: this.reenactment.playback.now, order: 0 };
    const request = { id, node, kind: 'approval', call: { id, name: tool.name, args } } as const;
    const opened = { ...cue, needed: { ok: true, value: false } as const };
    return { kind: 'approval', id, node, key, startedAt: cue.at, request, opened, end: cue };
  }

  private question(call: CallOf<'question'>): Ruling {
    const { site, request, answer } = call;
    const isSame = (step: RequestStep): boolean => wordingOf(step.request) === wordingOf(request);
    const step = this.script.findAt(site, 'question', isSame) ?? this.script.findAt(site, 'question');
    if (!step) return this.add(call, () => 'later');
    const checked = step.decision && checkDecision(step.decision, 'question', answer);
    if (checked?.ok === false)
      return this.refuse(why.misfit(site.node, `${checked.error.message}. Let the schema take the recorded answer.`));
    const showsOtherData = substanceOf(step.request as typeof request) !== substanceOf(request);
    if (!(step.decision ? !isSame(step) : isOpen(step) && showsOtherData)) return step;
    if (this.accepts(site.node)) return step.decision ? step : this.add(call, () => 'later');
    const remedy = step.decision ? 'if the answer still holds' : 'to ask anew';
    const message = `The code would ask something else than a person was asked, and an answer holds only for that. Ask the same, or pass --accept ${site.node} ${remedy}.`;
    return this.refuse(why.misfit(site.node, message));
  }

  private event(call: CallOf<'event'>): Ruling {
    const { site, address } = call;
    const step = this.script.findNear(site, 'event', (one) => addressHash(one.address) === addressHash(address));
    const problem = step?.event && call.problemWith(step.event.value);
    if (problem) return this.refuse(why.misfit(site.node, `${problem}. Let the schema take the recorded event.`));
    if (step) return isOpen(step) && this.isGone(step) ? this.refuse(why.stepGone(step, site.node)) : step;
    const other = this.script.findAt(site, 'event', (one) => one.address.topic === address.topic);
    if (!other || this.accepts(site.node)) return this.add(call, () => 'later');
    const message = `The run waited for the key "${other.address.key}", and the code would wait for "${address.key}". Make them the same, or pass --accept ${site.node}.`;
    return this.refuse(why.misfit(site.node, message));
  }

  private publish(call: CallOf<'publish'>): Ruling {
    const digest = ({ address, event }: Pick<typeof call, 'address' | 'event'>): string =>
      hashJson([addressHash(address), event.value]);
    const { topic } = call.address;
    const step = this.script.findNear(call.site, 'publish', (one) => digest(one) === digest(call));
    return step ?? this.addEffect(call, topic, `publish an event of ${topic}`, () => this.perform(call));
  }

  /** One that still runs is re-enacted in turn, and so its writes are checked there. */
  private agent(call: CallOf<'agent'>): Ruling {
    const { site, agent, hash } = call;
    const isOfAgent = (step: Step): boolean => step.kind === 'agent' && step.agent === agent.name;
    const step =
      this.script.findAt(site, 'agent', (one) => isOfAgent(one) && one.hash === hash) ??
      this.script.findAt(site, 'agent', isOfAgent);
    if (!step) {
      const gone = this.script.find('agent', (one) => isOfAgent(one) && this.isGone(one));
      if (gone) return this.refuse(why.stepGone(gone, site.node));
      return this.addEffect(call, agent.name, `run the sub-agent ${agent.name}`);
    }
    // The run itself goes by these rules at every replay, and a later deploy may reword what a sub-agent was given.
    const isPlan = this.newCalls.writes === 'guessed';
    const wasUsed = step.result !== undefined && (step.result.ok || step.result.error.code !== 'Cancelled');
    const isFixed = step.end !== undefined && step.hash !== hash && (hasEffect(step) || (isPlan && wasUsed));
    if (!isFixed || this.orders.accept.includes(agent.name)) return step;
    const message = `The sub-agent ${agent.name} has ended, and the code would give it another input. If what it did and gave still holds, pass --accept ${agent.name}.`;
    return this.refuse(why.misfit(site.node, message));
  }

  private aboutEntry({ kind, site, entry, tool }: CallOf<'verify' | 'undo' | 'settle'>): Ruling {
    const step = this.script.find(kind, (one) => one.entry === entry);
    if (step) return step;
    // The tool had no `verify` then, and the run went on from its doubt.
    const end = { at: this.reenactment.playback.now, order: 0 };
    if (kind === 'verify') return { kind, id: site.id, node: site.node, entry, tool, startedAt: end.at, end };
    this.isCutShort ||= this.isGuessing;
    if (this.isGuessing) return 'never';
    return this.refuse(
      why.misfit(site.node, `This saga would fail in the new code, and undo ${tool}. "polder replay" shows its nodes.`),
    );
  }

  private misfitOfUntaken(step: Step, book: Book): Failure | undefined {
    if (isOpen(step) && step.kind !== 'model' && step.kind !== 'read' && this.isGone(step)) return why.stepGone(step);
    if (this.isCutShort) return undefined;
    if (step.kind === 'agent' && hasEffect(step)) return why.notReached(step, 'It has made writes: keep a way to it.');
    if (step.kind === 'write' && hasEffect(step) && !this.accepts(step.node)) return why.writeNotReached(step);
    if (step.kind === 'publish' && !this.accepts(step.node))
      return why.notReached(step, `It could be published again. If it will not be, pass --accept ${step.node}.`);
    const isUndoing = step.kind === 'undo' || step.kind === 'settle';
    if (isUndoing && step.end && book.get(step.entry)?.status === 'done')
      return why.notReached(step, 'The run would go on as if that call stood: keep the saga.');
    const hasTaken =
      step.kind === 'edit' || (step.kind === 'message' && step.message) || (step.kind === 'event' && step.event);
    if (hasTaken && !this.accepts(step.node))
      return why.notReached(step, `It would be lost. If it may be, pass --accept ${step.node}.`);
    return undefined;
  }

  /** For when the record has run out. */
  finalMisfit(book: Book): Failure | undefined {
    for (const step of this.script.untaken) this.misfit ??= this.misfitOfUntaken(step, book);
    return this.misfit;
  }
}

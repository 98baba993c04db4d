// The graph of a protocol that decides step by step: a decision, a member, and back.
import { shorten, suggestion, toText } from '../graph/kit.js';
import type { Context, GraphBuilder, Node, UsageTotal } from '../graph/kit.js';
import type { TeamMember, TeamProtocol, TeamStep } from './protocol.js';
import type { TeamLog } from './team-log.js';
import { part } from './turn.js';

/** Why a name is not a member's, or nothing if it is. */
export function unknownMember(name: string, members: readonly TeamMember[]): string | undefined {
  const names = members.map((member) => member.name);
  if (names.includes(name)) return undefined;
  return `There is no member "${shorten(name, 100)}".${suggestion(name, names)} The members are: ${names.join(', ')}.`;
}

function describe(step: TeamStep): string {
  if ('finish' in step) return 'Finish.';
  if (!('member' in step)) return step.note;
  const route = step.input === undefined ? `Next: ${step.member}.` : `Next: ${step.member}: ${toText(step.input)}`;
  return step.note === undefined ? route : `${step.note} ${route}`;
}

function usedSince(before: UsageTotal, after: UsageTotal): UsageTotal {
  const used = { ...after };
  for (const field of Object.keys(before) as (keyof UsageTotal)[]) {
    used[field] = (after[field] ?? 0) - (before[field] ?? 0);
  }
  return used;
}

export function wireRouting<State>(
  { nodeStart, nodeFinish, edge, chain }: GraphBuilder<string, unknown>,
  members: readonly Node<unknown, unknown>[],
  protocol: TeamProtocol<State>,
  log: TeamLog<State>,
): void {
  async function decide(_: unknown, ctx: Context): Promise<TeamStep> {
    log.failIfOverrun(ctx);
    const [startedAt, before, team] = [ctx.now(), ctx.graphUsage, log.view(ctx)];
    const chosen = (await protocol.next?.(team, ctx)) ?? { note: 'The protocol gave no step.' };
    const refusal = 'member' in chosen ? unknownMember(chosen.member, team.members) : undefined;
    const step = refusal === undefined ? chosen : { note: refusal };
    log.keepState(team, ctx);
    ctx.record({
      agent: log.team,
      kind: 'decision',
      team: log.read(ctx).path,
      result: describe(step),
      startedAt,
      durationMs: ctx.now() - startedAt,
      usage: usedSince(before, ctx.graphUsage),
    });
    if ('finish' in step) return step;
    log.spendTurn(ctx);
    if ('member' in step) return { member: step.member, input: step.input === undefined ? team.task : step.input };
    log.addNote(step.note, ctx);
    return step;
  }

  const decision = part(protocol.name, decide, protocol.contract);
  chain(nodeStart, decision);
  edge(decision)
    .onCondition((step) => 'finish' in step)
    .transformed((step) => step.answer)
    .label('finish')
    .forwardTo(nodeFinish);
  for (const member of members) {
    const turn = member.attempt();
    edge(decision)
      .onCondition((step) => 'member' in step)
      .onCondition((step) => step.member === member.name)
      .transformed((step) => step.input)
      .label(member.name)
      .forwardTo(turn);
    chain(turn, decision);
  }
  edge(decision).label('again').forwardTo(decision);
}

// How the terminal, the studio and a replay's differences put a report's facts and prompts.
import { describeFailure } from '../../core/failure.js';
import { counted, shorten, toJsonText, toText } from '../../core/text.js';
import type { UsageTotal } from '../../core/usage.js';
import type { Wait } from '../../format/workflow.js';
import type { AssistantMessage, Message } from '../../prompt/messages.js';
import type { RecordedRequest } from '../../record/model-requests.js';
import type { Repair } from './repairs.js';
import type { CallReport, ResumeReport, RunReport, VisitReport } from './report.js';

const REPAIR_CHARACTERS = 200;

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1_000],
] as const;

export function elapsed(milliseconds: number): string {
  const [unit, size] = UNITS.find(([, one]) => milliseconds >= one) ?? [];
  return size ? `${(milliseconds / size).toFixed(1)} ${unit}` : `${Math.max(0, Math.round(milliseconds))} ms`;
}

export function timeText(at: number): string {
  return `${new Date(at).toISOString().slice(0, 19).replace('T', ' ')}Z`;
}

export function usageText({ modelCalls, inputTokens, outputTokens, cost }: UsageTotal): string {
  const spent = cost === undefined ? '' : `, cost ${cost.toFixed(4)}`;
  return `${counted(modelCalls, 'model call')}, ${inputTokens} tokens in, ${outputTokens} out${spent}`;
}

export function visitLabel({ name, branch, visit }: Pick<VisitReport, 'name' | 'branch' | 'visit'>): string {
  return `${name}${branch === undefined ? '' : `[${branch}]`}${visit > 1 ? ` #${visit}` : ''}`;
}

export function callLabel({ kind, name }: CallReport): string {
  return kind === 'question' ? kind : `${kind} ${name}`;
}

function byText({ by }: { by?: string }): string {
  return by === undefined ? '' : ` by ${by}`;
}

export function callFacts({ status, startedAt, endedAt, attempts, usage, reused, supplied }: CallReport): string[] {
  return [
    endedAt !== undefined && elapsed(endedAt - startedAt),
    usage && `${usage.inputTokens}→${usage.outputTokens} tokens`,
    attempts > 1 && `${attempts} attempts`,
    supplied ? `supplied${byText(supplied)}` : reused && 'reused',
    (status === 'pending' || status === 'cancelled') && status,
  ].filter((fact) => typeof fact === 'string');
}

/** What a call gave its node. */
export function resultText(
  { kind, output, error }: CallReport,
  asText: (value: unknown) => string = toText,
): string | undefined {
  if (error) return describeFailure(error);
  if (output === undefined) return undefined;
  if (kind === 'model') return messageText(output as AssistantMessage);
  return asText(output);
}

export function migrationText({ at, by, abandoned }: NonNullable<RunReport['migrations']>[number]): string {
  return `${timeText(at)}${by ? ` by ${by}` : ''}; left behind: ${abandoned}`;
}

export function repairText(repair: Repair): string {
  const isReply = repair.kind === 'result' && repair.tool === undefined;
  const value = shorten(
    isReply ? messageText(repair.value as AssistantMessage) : toJsonText(repair.value),
    REPAIR_CHARACTERS,
  );
  if (repair.kind === 'set') return `${repair.key} = ${value}, set${byText(repair)} on entering ${repair.visit}`;
  return `${repair.tool ?? 'the model'} = ${value}, supplied${byText(repair)} for ${repair.call}`;
}

/** Labelled lines: one for each resume, and after it one for each repair that an earlier resume has not shown. */
export function resumeFields(resumes: readonly ResumeReport[]): [label: string, text: string][] {
  const shown = new Set<string>();
  return resumes.flatMap((resume): [string, string][] => {
    const repairs = (resume.repairs ?? []).map(repairText).filter((text) => !shown.has(text));
    for (const text of repairs) shown.add(text);
    return [['Resumed', resumeText(resume)], ...repairs.map((text): [string, string] => ['Repaired', text])];
  });
}

function resumeText({ at, after, from, abandoned }: ResumeReport): string {
  const why = after ? ` after ${after.code}${after.node ? ` at ${after.node}` : ''}` : '';
  return `${timeText(at)}${why}${from ? `, from ${from}` : ''}; left behind: ${abandoned.join(', ')}`;
}

export function waitText({ kind, node, topic }: Wait): string {
  return `${topic === undefined ? kind : `event ${topic}`} at ${node}`;
}

export const NOT_RECORDED = '(too large to be written into the history)';

export function messageText(message: Message): string {
  switch (message.role) {
    case 'system':
      return message.text;
    case 'user':
      return [
        message.text,
        ...(message.attachments ?? []).map(
          (file) => `[${file.type}: ${file.name ?? ('url' in file ? file.url : file.mediaType)}]`,
        ),
      ].join('\n');
    case 'assistant':
      return [
        ...(message.reasoning ? [`(reasoning) ${message.reasoning}`] : []),
        ...(message.text ? [message.text] : []),
        ...message.toolCalls.map(({ name, args, malformedArgs }) => `→ ${name} ${malformedArgs ?? toJsonText(args)}`),
      ].join('\n');
    case 'tool':
      return message.results
        .map(
          ({ name, result }) =>
            `← ${name} ${result.ok ? toText(result.value) : `${result.error.code}: ${result.error.message}`}`,
        )
        .join('\n');
  }
}

/** A heading, and the text indented under it so that it cannot pass for one. */
export function section(heading: string, text: string): string {
  return `[${heading}]\n${text.replace(/^/gm, '  ')}`;
}

export function promptText(model: string, { messages, tools, params }: RecordedRequest, withSchemas = false): string {
  const toolLines = tools?.map(
    ({ name, description, parameters }) =>
      `${name}: ${description}${withSchemas ? `\n${toJsonText(parameters, 2)}` : ''}`,
  );
  return [
    section('model', `${model}${params && Object.keys(params).length > 0 ? ` ${toJsonText(params)}` : ''}`),
    ...(toolLines?.length === 0 ? [] : [section('tools', toolLines?.join('\n') ?? NOT_RECORDED)]),
    ...messages.map((message) => (message ? section(message.role, messageText(message)) : NOT_RECORDED)),
  ].join('\n');
}

export function blockedText(reason: string): string {
  return `${reason.replace(/\.$/, '')}. The run stays open, and goes on when a worker has code that fits it. "polder replay" says whether yours does, and "polder migrate" moves the run to new code.`;
}

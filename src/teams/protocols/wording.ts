// How protocols put a team into words, in prompts and in the fields of schemas. Nothing here is rendered as a template.
import { toText, type JsonSchema, type AnySchema } from '../../graph/kit.js';
import { text, withFallback } from '../../library/shapes.js';
import type { TeamMember, TeamTurn, TeamView } from '../protocol.js';

/** A heading and its text or list. Empty if there is nothing to say. */
export function section(heading: string, body: string | readonly string[] | undefined): string {
  const text = typeof body === 'object' ? body.map((line) => `- ${line}`).join('\n') : body;
  return text ? `## ${heading}\n${text}` : '';
}

export function paragraphs(...parts: readonly string[]): string {
  return parts.filter(Boolean).join('\n\n');
}

export function roster(members: readonly TeamMember[]): string[] {
  return members.map(({ name, role }) => (role ? `${name}: ${role}` : name));
}

export function report({ member, result, error, callsMade = [] }: TeamTurn): string {
  if (!error) return `${member}: ${result ?? 'handed over'}`;
  const done = callsMade.length === 0 ? '' : ` It had already made these calls: ${callsMade.join('; ')}`;
  return `${member} failed with ${error.code}: ${error.message}${done}`;
}

/** The input of a member that was given work: the task, its part of it, and the turn before its own. */
export function assignment(input: unknown, { task, history }: Readonly<TeamView<unknown>>): string {
  const previous = history.at(-1);
  return paragraphs(
    section('Team task', task),
    section('Your assignment', input === task ? '' : toText(input)),
    section('Previous turn', previous && report(previous)),
  );
}

/** A field with a description. With a fallback, a model that leaves it out is not sent back for it. */
export function field<T>(schema: AnySchema<T>, description: string, fallback?: T, more?: JsonSchema): AnySchema<T> {
  return withFallback(schema, fallback, { description, ...more });
}

/** It lists the names and lets others pass, so that the protocol can answer with the nearest. */
export function memberName(members: readonly TeamMember[], description: string): AnySchema<string> {
  return field(text, description, '', { enum: members.map(({ name }) => name) });
}

// A visit's id is its node's path with the visit number, and a branch's index, at each level:
// `support#1/reply#1/warm[1]#1`. A call's id adds its ordinal: `…#1:2`. A sub-agent's workflow id is its
// parent's and a name. All three are stored format.

import { hashText } from '../core/hash.js';
import { utf8, countWithin } from '../core/json.js';
import { MAX_ID_BYTES } from './limits.js';

const RESERVED = /[%/#:[\]]/g;

/** One level of an id, before its visit number. */
export function idSegment(name: string, branch?: number): string {
  const escaped = name.toWellFormed().replace(RESERVED, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return branch === undefined ? escaped : `${escaped}[${branch}]`;
}

/** One level of a visit's id. */
export interface VisitLevel {
  name: string;
  visit: number;
  branch?: number;
}

/** The levels of a visit's or a call's id, outermost first. */
export function parseVisitId(id: string): VisitLevel[] {
  return id.split('/').map((segment) => {
    const [, escaped = segment, branch, visit] = /^([^[#]*)(?:\[(\d+)\])?#(\d+)/.exec(segment) ?? [];
    const name = escaped.replace(/%[0-9a-f]{2}/g, decodeURIComponent);
    return { name, visit: Number(visit ?? 1), ...(branch !== undefined && { branch: Number(branch) }) };
  });
}

/** The node path of a visit's or a call's id. */
export function pathOfVisit(id: string): string {
  return parseVisitId(id)
    .map((level) => level.name)
    .join('/');
}

/** The visit that a call's id names. Names hold no colon. */
export function visitOfCall(id: string): string {
  return id.split(':')[0] ?? id;
}

/** What a visit's id or a node's path lies directly in. It is empty for the outermost. */
export function outerOf(id: string): string {
  return id.slice(0, Math.max(0, id.lastIndexOf('/')));
}

/** The name of the node that a path leads to. */
export function lastName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** A call that a worker has handed back comes again with a suffix. This is its id without that. */
export function firstRoundOf(id: string): string {
  return id.replace(/~\d+$/, '');
}

/** The call that a request's id names, without the hash of what was asked. */
export function callOfRequest(id: string): string {
  return id.slice(0, id.lastIndexOf('@'));
}

/** Whether a visit is this other one, or lies inside it. */
export function isWithin(visit: string, outer: string): boolean {
  return visit === outer || visit.startsWith(`${outer}/`);
}

/** The visits of the forks' branches that this visit is or lies in, outermost first. Names hold no bracket. */
export function branchesAround(visit: string): string[] {
  const levels = visit.split('/');
  return levels.flatMap((name, level) => (name.includes('[') ? [levels.slice(0, level + 1).join('/')] : []));
}

/** Which of its fork's branches, or of its map's items, a branch's visit is. */
export function branchIndex(branch: string): number {
  return parseVisitId(branch).at(-1)?.branch ?? 0;
}

/** The visit of the fork that a branch's visit belongs to. */
export function forkOfBranch(branch: string): string {
  return outerOf(branch);
}

/** The branch of a `parallel` that an id lies in. Within one, nodes run one after another. */
export function laneOf(id: string): string {
  return /^.*\[\d+\]#\d+/s.exec(id)?.[0] ?? '';
}

function fits(id: string): boolean {
  // A character is three bytes at most.
  return id.length * 3 <= MAX_ID_BYTES || utf8(id).length <= MAX_ID_BYTES;
}

/** As many of the characters as fit in so many bytes. */
function within(characters: string[], bytes: number): string[] {
  return characters.slice(
    0,
    countWithin(characters, bytes, (character) => utf8(character).length),
  );
}

/** An activity's or a patch's id. One that is too long keeps its end, behind a hash of the whole. */
export function storableId(id: string): string {
  if (fits(id)) return id;
  const end = within([...id.toWellFormed()].reverse(), 200).reverse();
  return `${hashText(id)}…${end.join('')}`;
}

/** Format 1 allowed for 1,000 bytes. */
export function activityId(id: string, format: number): string {
  if (format >= 2) return storableId(id);
  return id.length <= 300 ? id : `${hashText(id)}…${id.slice(-200).replace(/^[\udc00-\udfff]/, '')}`;
}

/** It ends the name of a sub-agent whose id had to be shortened. */
const SHORTENED = /-[0-9a-f]{8}~-[0-9a-f]{16}$/;

function childIdPrefix(parentId: string, childName: string): string {
  const characters = [...parentId.toWellFormed()];
  return `${(SHORTENED.test(childName) ? within(characters, 150) : characters.slice(0, 200)).join('')}/`;
}

/** The scope alone makes it unique. */
export function childId(parentId: string, agent: string, scope: string, format: number): string {
  const under = (name: string): string => childIdPrefix(parentId, name) + name;
  const whole = under(`${agent}-${scope.slice(0, 16)}`);
  if (format < 2 || fits(whole)) return whole;
  return under(`${within([...agent], 64).join('')}-${hashText(agent).slice(0, 8)}~-${scope.slice(0, 16)}`);
}

/** What a parent's clients put before the ids of a sub-agent's requests and calls. No visit's id holds `//`. */
export function idPrefixOfChild(parentId: string, childId: string): string {
  return `${childId.slice(childIdPrefix(parentId, childId).length)}//`;
}

/** The sub-agent that such an id belongs to, and the id as that one knows it. */
export function childOfId(parentId: string, id: string): { workflowId: string; id: string } | undefined {
  const [, name, rest = ''] = /^(.*?-[0-9a-f]{16})\/\/(.*)$/s.exec(id) ?? [];
  return name === undefined ? undefined : { workflowId: childIdPrefix(parentId, name) + name, id: rest };
}

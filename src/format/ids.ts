// A visit's id is its node's path with the visit number, and a branch's index, at each level:
// `support#1/reply#1/warm[1]#1`. A call's id adds its ordinal: `…#1:2`. A sub-agent's workflow id is its
// parent's and a name. All three are stored format.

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

/** Whether a visit is this other one, or lies inside it. */
export function isWithin(visit: string, outer: string): boolean {
  return visit === outer || visit.startsWith(`${outer}/`);
}

/** The branch of a `parallel` that an id lies in. Within one, nodes run one after another. */
export function laneOf(id: string): string {
  return /^.*\[\d+\]#\d+/s.exec(id)?.[0] ?? '';
}

/** Leaves room under the server's 1,000 bytes at any depth. */
const MAX_PARENT_ID_CHARACTERS = 200;

export function childIdPrefix(parentId: string): string {
  return `${[...parentId.toWellFormed()].slice(0, MAX_PARENT_ID_CHARACTERS).join('')}/`;
}

export function childName(agent: string, scope: string): string {
  return `${agent}-${scope.slice(0, 16)}`;
}

/** What a parent's clients put before the ids of a sub-agent's requests and calls. No visit's id holds `//`. */
export function idPrefixOfChild(parentId: string, childId: string): string {
  return `${childId.slice(childIdPrefix(parentId).length)}//`;
}

/** The sub-agent that such an id belongs to, and the id as that one knows it. */
export function childOfId(parentId: string, id: string): { workflowId: string; id: string } | undefined {
  const [, name, rest = ''] = /^(.*?-[0-9a-f]{16})\/\/(.*)$/s.exec(id) ?? [];
  return name === undefined ? undefined : { workflowId: childIdPrefix(parentId) + name, id: rest };
}

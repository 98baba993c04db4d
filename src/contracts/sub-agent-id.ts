// A sub-agent's workflow id is its parent's and a name. Stored format.

/** Leaves room under the server's 1,000 bytes at any depth. */
const MAX_PARENT_ID_CHARACTERS = 200;

export function childIdPrefix(parentId: string): string {
  return `${[...parentId].slice(0, MAX_PARENT_ID_CHARACTERS).join('')}/`;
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

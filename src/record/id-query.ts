/** A server on SQL matches no value in which a query has had to escape a character. */
// eslint-disable-next-line no-control-regex -- JSON escapes these
const ESCAPED = /["\\\u0000-\u001f]/;

function startOf(attribute: string, id: string): string {
  const start = id.slice(0, id.search(ESCAPED));
  return start === '' ? `${attribute} IS NOT NULL` : `${attribute} STARTS_WITH "${start}"`;
}

/** A listing's condition that holds for these workflow ids. It may hold for others too, so compare what comes back. */
export function amongIds(attribute: 'WorkflowId' | 'RootWorkflowId', ids: readonly string[]): string {
  const plain = ids.filter((id) => !ESCAPED.test(id)).map((id) => `"${id}"`);
  const conditions = ids.filter((id) => ESCAPED.test(id)).map((id) => startOf(attribute, id));
  if (plain.length > 0) conditions.push(`${attribute} IN (${plain.join(', ')})`);
  return `(${conditions.join(' OR ')})`;
}

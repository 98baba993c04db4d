import { isTool, type ActivityTool } from '../graph/tool.js';

/** A tool, or an array or a record of tools. */
export type ToolExport = ActivityTool | readonly ToolExport[] | { readonly [name: string]: ToolExport };

function membersOf(value: unknown): unknown[] | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  const isCollection =
    Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value) as object | null);
  return isCollection ? Object.values(value) : undefined;
}

/** The tools of an export, or undefined if it holds anything else. */
export function toolsIn(value: unknown, parents: readonly unknown[] = []): ActivityTool[] | undefined {
  if (isTool(value)) return value.kind === 'activity' ? [value] : undefined;
  const members = parents.includes(value) ? undefined : membersOf(value);
  const found = members?.map((member) => toolsIn(member, [...parents, value]));
  return found?.every((tools) => tools !== undefined) ? found.flat() : undefined;
}

function stubExpression(value: ToolExport): string {
  if (isTool(value)) return `stub(${JSON.stringify({ ...value, kind: undefined, implementation: undefined })})`;
  if (Array.isArray(value)) return `[${(value as ToolExport[]).map(stubExpression).join(', ')}]`;
  const fields = Object.entries(value as Record<string, ToolExport>);
  return `{ ${fields.map(([name, member]) => `[${JSON.stringify(name)}]: ${stubExpression(member)}`).join(', ')} }`;
}

/** The module that workflow code gets in a tool file's place: declarations, and no code. */
export function stubSource(exports: Record<string, unknown>, toolModule: string): string {
  const stubs = Object.entries(exports)
    .filter(([, value]) => toolsIn(value))
    .map(
      ([name, value], index) =>
        `const export${index} = ${stubExpression(value as ToolExport)};\nexport { export${index} as ${name} };`,
    );
  return [
    `import { declaredTool, declareTool } from ${JSON.stringify(toolModule)};`,
    'const stub = (declaration) => declaredTool(declaration.name) ?? declareTool(declaration);',
    ...stubs,
  ].join('\n');
}

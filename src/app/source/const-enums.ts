// tsc puts the values of a `declare const enum` where they are used. Files are compiled one by one here, so it becomes a real one.
import { parseSync, printSync, type Module, type ModuleItem, type TsEnumDeclaration } from '@swc/core';

export const DECLARATION_FILE: RegExp = /\.d\.[cm]?ts$/;

const DECLARED_ENUM = /(?<=^\uFEFF?(export\s+)?)declare(?=\s+const\s+enum\s)/gm;
const VALUES: readonly string[] = ['VariableDeclaration', 'FunctionDeclaration', 'ClassDeclaration'];

function parseDeclarations(source: string): Module {
  return parseSync(source, { syntax: 'typescript', dts: true } as { syntax: 'typescript' });
}

function declared(item: ModuleItem): ModuleItem {
  return item.type === 'ExportDeclaration' ? item.declaration : item;
}

function isConstEnum(item: ModuleItem): item is TsEnumDeclaration {
  return item.type === 'TsEnumDeclaration' && item.isConst;
}

/** Whether a declaration file is all that an import needs: it has const enums, and describes no values of another file. */
export function standsAlone(declarations: string): boolean {
  if (!/\bconst\s+enum\s/.test(declarations)) return false;
  const items = parseDeclarations(declarations).body.map(declared);
  return items.some(isConstEnum) && !items.some(({ type }) => VALUES.includes(type));
}

/** TypeScript whose const enums have their values at run time. Of a declaration file, nothing else is left. */
export function withEnumValues(file: string, source: string): string {
  const undeclared = source.replace(DECLARED_ENUM, (word) => ' '.repeat(word.length));
  if (!DECLARATION_FILE.test(file)) return undeclared;
  const parsed = parseDeclarations(undeclared);
  const enums = parsed.body.filter((item) => isConstEnum(declared(item)));
  return printSync({ ...parsed, body: enums }).code;
}

// tsc puts the values of a `declare const enum` where they are used. Files are compiled one by one here, so it becomes a real one.
import { parseSync, printSync, type Module, type ModuleItem, type TsEnumDeclaration } from '@swc/core';

export const DECLARATION_FILE: RegExp = /\.d\.[cm]?ts$/;

const DECLARED_ENUM = /(?<=^\uFEFF?(?:export\s+)?)declare(?=\s+const\s+enum\s+([^\s{]+))/gm;
const WITHOUT_VALUE: readonly string[] = ['TsInterfaceDeclaration', 'TsTypeAliasDeclaration', 'ImportDeclaration'];

function parse(file: string, source: string): Module {
  return parseSync(source, { syntax: 'typescript', decorators: true, tsx: file.endsWith('x') });
}

function declared(item: ModuleItem): ModuleItem {
  return item.type === 'ExportDeclaration' ? item.declaration : item;
}

function isConstEnum(item: ModuleItem): item is TsEnumDeclaration {
  return item.type === 'TsEnumDeclaration' && item.isConst;
}

function constEnumsIn({ body }: Module): string[] {
  return body
    .map(declared)
    .filter(isConstEnum)
    .map(({ id }) => id.value);
}

/**
 * Whether a declaration file is all that an import needs: it has const enums, and describes no values of another file.
 * It throws for one with `export const name: Type`, which is no valid source.
 */
export function standsAlone(file: string, declarations: string): boolean {
  if (!/\bconst\s+enum\s/.test(declarations)) return false;
  const items = parse(file, declarations).body.map(declared);
  const isOwn = (item: ModuleItem): boolean =>
    isConstEnum(item) || WITHOUT_VALUE.includes(item.type) || (item.type === 'ExportNamedDeclaration' && !item.source);
  return items.some(isConstEnum) && items.every(isOwn);
}

/** The same lines and columns, so that stacks stay true. */
function undeclared(file: string, source: string): string {
  if (!source.match(DECLARED_ENUM)) return source;
  // The same words may stand in a prompt.
  const names = constEnumsIn(parse(file, source));
  return source.replace(DECLARED_ENUM, (word, name: string) => (names.includes(name) ? ' '.repeat(word.length) : word));
}

/** TypeScript whose const enums have their values at run time. Of a declaration file, nothing else is left. */
export function withEnumValues(file: string, source: string): string {
  if (!DECLARATION_FILE.test(file)) return undeclared(file, source);
  const parsed = parse(file, undeclared(file, source));
  const names = constEnumsIn(parsed);
  const body = parsed.body.flatMap((item): ModuleItem[] => {
    if (item.type !== 'ExportNamedDeclaration') return isConstEnum(declared(item)) ? [item] : [];
    const specifiers = item.specifiers.filter(
      (one) => one.type === 'ExportSpecifier' && names.includes(one.orig.value),
    );
    return [{ ...item, specifiers }];
  });
  return printSync({ ...parsed, body }).code;
}

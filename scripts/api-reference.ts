// Makes the text of docs/api.md: each entry point's exports, with their doc comments, under the page that explains them.
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import ts from 'typescript';

/** For each page, the starts of the paths in src/ that it explains, or single exports. A name wins, then the longest path. */
const PAGES: Record<string, string[]> = {
  'graphs.md': ['graph/', 'prompt/', 'workflows/', 'core/failure', 'core/json', 'Duration'],
  'tools.md': ['graph/tool', 'core/tool'],
  'ledger.md': ['saga', 'LedgerEntry', 'Settlement', 'ApprovalContext'],
  'schemas.md': ['core/schema'],
  'contracts.md': ['Contract'],
  'library.md': ['library/', 'graph/mermaid', 'prompt/structured', 'functionalStrategy', 'kept'],
  'teams.md': ['teams/', 'TraceRecord'],
  'people.md': ['library/people/', 'format/people'],
  'outside-events.md': ['graph/topic', 'client/outside-events'],
  'files.md': ['files/', 'core/files'],
  'kit.md': [
    'graph/annotations',
    'graph/describe',
    'graph/walk',
    'prompt/pair-calls',
    'core/text',
    'core/from-json',
    'validate',
  ],
  'client.md': ['client/', 'format/'],
  'runs.md': ['client/open-requests', 'record/list-runs'],
  'chat.md': ['client/web/'],
  'http.md': ['http/'],
  'operating.md': ['operations/', 'record/'],
  'changing-graphs.md': ['operations/migrate/', 'patched', 'deprecatePatch', 'ValueMigration'],
  'models.md': ['models/', 'config.ts', 'core/usage', 'prompt/request'],
  'mcp.md': ['mcp/'],
  'testing.md': ['testing/'],
  'backtests.md': ['testing/backtest', 'operations/backtest/'],
  'deploying.md': ['app/', 'worker.ts'],
  'observability.md': ['telemetry/', 'log'],
  'errors.md': ['AgentError', 'ErrorCode'],
};

const INTRODUCTION = `# API reference

<!-- Written by "npm run api" from the doc comments in src/. Edit those, and not this page. -->

Everything that Polder exports, by import path, and then under the page that explains it. A name links to its source,
which has its signature.`;

interface Export {
  name: string;
  /** Relative to src/. */
  file: string;
  /** The first paragraph of a value's comment. A type has none. */
  summary: string | undefined;
}

function pageOf({ name, file }: Export): string {
  const rules = Object.entries(PAGES).flatMap(([page, keys]) => keys.map((key) => ({ page, key })));
  const longestFirst = rules.toSorted((one, other) => other.key.length - one.key.length);
  const rule = rules.find(({ key }) => key === name) ?? longestFirst.find(({ key }) => file.startsWith(key));
  if (!rule) throw new Error(`No page explains ${name} of src/${file}. Name one in scripts/api-reference.ts.`);
  return rule.page;
}

/** Leaves out the dependencies, whose types take ten times as long to read as the project's own files. */
function readSources(files: string[]): ts.Program {
  const options = { module: ts.ModuleKind.NodeNext, noLib: true, types: [] };
  const host = ts.createCompilerHost(options);
  host.directoryExists = (path) => !path.endsWith('node_modules') && ts.sys.directoryExists(path);
  return ts.createProgram(files, options, host);
}

function exportsOf(program: ts.Program, entry: string): Export[] {
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(entry)!);
  return (module ? checker.getExportsOfModule(module) : []).map((exported) => {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    // What is passed on from a dependency has no declaration here.
    const declaration = symbol.declarations?.[0];
    const file = posix.relative('src', declaration?.getSourceFile().fileName ?? entry);
    const comment = ts.displayPartsToString(symbol.getDocumentationComment(checker));
    const firstParagraph = comment.split('\n\n')[0]!.replace(/\s+/g, ' ');
    const isValue = declaration && symbol.flags & ts.SymbolFlags.Value;
    return { name: exported.name, file, summary: isValue ? firstParagraph : undefined };
  });
}

function listUnder(page: string, exports: Export[]): string[] {
  if (exports.length === 0) return [];
  const title = /^# (.+)/.exec(readFileSync(`docs/${page}`, 'utf8'))![1]!;
  const link = ({ name, file }: Export): string => `[\`${name}\`](../src/${file})`;
  const values = exports.filter(({ summary }) => summary !== undefined);
  const types = exports.filter(({ summary }) => summary === undefined);
  const lines = values.map((value) => `- ${link(value)}${value.summary ? `: ${value.summary}` : ''}`);
  if (types.length > 0) lines.push(`- Types: ${types.map(link).join(', ')}`);
  return [`### [${title}](${page})`, lines.join('\n')];
}

/** `entries` has each entry point's import path and its file in src/. */
export function apiReference(entries: { path: string; source: string }[]): string {
  const program = readSources(entries.map(({ source }) => source));
  const sections = entries.flatMap(({ path, source }) => {
    const exports = exportsOf(program, source).sort((one, other) => one.name.localeCompare(other.name, 'en'));
    const lists = Object.keys(PAGES).flatMap((page) =>
      listUnder(
        page,
        exports.filter((exported) => pageOf(exported) === page),
      ),
    );
    return lists.length > 0 ? [`## \`${path}\``, ...lists] : [];
  });
  return `${[INTRODUCTION, ...sections].join('\n\n')}\n`;
}

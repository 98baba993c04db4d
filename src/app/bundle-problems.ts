// Webpack's findings as short messages with a file and a remedy.
import { isBuiltin } from 'node:module';
import { relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { App } from './load-app.js';
import type { Compilation } from './source/webpack-source.js';

/** Temporal gives the sandbox its own version of these. */
const SANDBOX_BUILTINS = ['assert', 'url', 'util'];
const NODE_ONLY_PACKAGE = /^(@temporalio\/(activity|client|worker|testing)|polder\/(worker|client|testing|mcp))$/;
const MISSING_EXPORT = /^export '(.+?)' .*was not found in '(.+?)'/;
const MAX_REPORTED = 5;

interface WebpackIssue {
  message: string;
  module?: unknown;
}

export class BundleProblems {
  private readonly ofApp = new Set<string>();
  private readonly others = new Set<string>();

  constructor(
    private readonly app: App,
    private readonly ignoredModules: readonly string[],
  ) {}

  /** Whether the import is one that workflow code cannot have. */
  noteImport(request: string, issuer: string): boolean {
    const needsNode = isBuiltin(request) ? !SANDBOX_BUILTINS.includes(request) : NODE_ONLY_PACKAGE.test(request);
    if (!needsNode || this.ignoredModules.includes(request.replace(/^node:/, ''))) return false;
    const dependency = /.*node_modules[/\\]((?:@[^/\\]+[/\\])?[^/\\]+)/.exec(issuer)?.[1];
    const importer = dependency
      ? `The package "${dependency}", which workflow code imports, needs`
      : `${this.name(issuer)} imports`;
    const global =
      /^(node:)?crypto$/.test(request) && !dependency ? ' For an id, call crypto.randomUUID() with no import.' : '';
    this.ofApp.add(
      `${importer} "${request}", and workflow code cannot use Node. Move that work into a tool in tools.ts.${global}`,
    );
    return true;
  }

  noteIssues(errors: readonly WebpackIssue[], warnings: readonly WebpackIssue[]): void {
    for (const issue of [...errors, ...warnings]) {
      const file = this.name((issue.module as { resource?: string } | undefined)?.resource ?? this.app.agentsFile);
      const [, name = '', from] = MISSING_EXPORT.exec(issue.message) ?? [];
      if (from && [...this.app.toolModules.values()].some((exports) => exports[name] !== undefined)) {
        this.ofApp.add(
          `${file} uses "${name}" from the tool file "${from}", of which workflow code sees only the tools. Move "${name}" to a file of its own, and import it in both.`,
        );
      } else if (errors.includes(issue)) {
        this.others.add(`${file}: ${stripVTControlCharacters(issue.message).split('\n').slice(0, 2).join(' ')}`);
      }
    }
  }

  /** Temporal takes a bundle's workflows at once. Those of a module that awaits would come later, and no run could start. */
  noteAwaits({ modules, moduleGraph }: Compilation): void {
    const waiting = [...modules].filter((module) => moduleGraph.isAsync(module));
    if (!waiting.some((module) => module.nameForCondition() === this.app.agentsFile)) return;
    for (const module of waiting.filter(({ buildMeta }) => buildMeta?.async)) {
      const file = this.name(module.nameForCondition() ?? this.app.agentsFile);
      this.ofApp.add(
        `${file} has an await at its top level, which workflow code cannot have. Move that work into a node or a tool.`,
      );
    }
  }

  /** Webpack's own errors are mostly consequences, so they show only when there is nothing else. */
  list(): string[] {
    return [...(this.ofApp.size > 0 ? this.ofApp : this.others)].slice(0, MAX_REPORTED);
  }

  private name(file: string): string {
    return relative(this.app.dir, file);
  }
}

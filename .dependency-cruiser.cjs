const layers = (...names) => `^src/(${names.join('|')})/`;
const base = ['contracts', 'prompt'];
const pure = [...base, 'graph', 'interpreter', 'library', 'teams'];
const below = [...base, 'graph', 'interpreter', 'files', 'connection'];
const rest = ['workflows', 'activities', 'telemetry', 'mcp', 'server', 'app', 'history', 'client', 'testing', 'cli'];

const mayImport = (name, from, allowed, entryPoints = []) => ({
  name,
  severity: 'error',
  from: { path: layers(...from) },
  to: { path: '^src/', pathNot: [layers(...from, ...allowed), ...entryPoints.map((entry) => `^src/${entry}\\.ts$`)] },
});

const packagesOnly = (name, from, packages) => ({
  name,
  severity: 'error',
  from: { path: layers(...from) },
  to: { pathNot: ['^src/', `node_modules/(${packages.join('|')})/`], dependencyTypesNot: ['type-only'] },
});

const sandboxSafe = ['@noble/hashes', 'fastest-levenshtein', 'ms'];

module.exports = {
  forbidden: [
    mayImport('contracts-and-prompt-come-first', base, []),
    mayImport('graph-is-structure', ['graph'], base),
    mayImport('interpreter-runs-graphs', ['interpreter'], [...base, 'graph']),
    mayImport('library-builds-graphs', ['library'], [...base, 'graph']),
    mayImport('teams-build-graphs', ['teams'], [...base, 'graph', 'library']),
    mayImport('workflows-stay-in-the-sandbox', ['workflows'], [...base, 'graph', 'interpreter']),
    mayImport('files-are-plain-node', ['files'], []),
    mayImport('connection-is-plain-temporal', ['connection'], base),
    mayImport('activities-share-only-data', ['activities'], [...base, 'connection']),
    mayImport('telemetry-watches-activities', ['telemetry'], [...base, 'activities']),
    mayImport('mcp-declares-tools', ['mcp'], [...base, 'graph', 'files']),
    mayImport('server-knows-no-agents', ['server'], ['contracts', 'files']),
    // An app's own files are given these entry points, and `config` has the type of polder.config.ts.
    mayImport('app-makes-workers', ['app'], [...below, 'activities', 'telemetry', 'mcp'], ['index', 'config', 'mcp']),
    mayImport('history-reads-and-replays', ['history'], [...below, 'app']),
    mayImport('client-drives-runs', ['client'], [...base, 'graph', 'connection', 'history']),
    mayImport('testing-stands-in', ['testing'], [...below, 'activities', 'server', 'app', 'history', 'client']),
    mayImport(
      'cli-comes-last',
      ['cli'],
      [...below, 'activities', 'mcp', 'server', 'app', 'history', 'client'],
      ['config', 'worker'],
    ),
    packagesOnly('no-temporal-node-zod-or-provider-below-workflows', pure, sandboxSafe),
    packagesOnly('no-node-in-workflows', ['workflows'], [...sandboxSafe, '@temporalio/workflow']),
    {
      name: 'every-folder-has-a-rule',
      severity: 'error',
      from: { path: '^src/[^/]+/', pathNot: layers(...pure, ...below, ...rest) },
      to: {},
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.build.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};

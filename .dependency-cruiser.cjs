const layers = (...names) => `^src/(${names.join('|')})/`;
const base = ['contracts', 'prompt'];
const pure = [...base, 'graph', 'interpreter', 'library', 'teams'];

const mayImport = (name, from, allowed) => ({
  name,
  severity: 'error',
  from: { path: layers(...from) },
  to: { path: '^src/', pathNot: layers(...from, ...allowed) },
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
    mayImport('library-uses-the-public-api', ['library'], [...base, 'graph']),
    mayImport('teams-use-the-public-api', ['teams'], [...base, 'graph', 'library']),
    mayImport('workflows-stay-in-the-sandbox', ['workflows'], pure),
    mayImport('connection-is-plain-temporal', ['connection'], base),
    mayImport('activities-share-only-data', ['activities'], [...base, 'connection']),
    packagesOnly('no-temporal-node-zod-or-provider-below-workflows', pure, sandboxSafe),
    packagesOnly('no-node-in-workflows', ['workflows'], [...sandboxSafe, '@temporalio/workflow']),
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

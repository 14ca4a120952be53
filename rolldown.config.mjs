// Node takes a fifth of a second to load these from their many files, on every run.
const BUNDLED =
  /^(@tidegate\/|@oxc-project\/|@duckdb\/node-api|@clickhouse\/|(commander|hyparquet|luxon|p-limit|yaml|zod)(\/|$))/;

export default {
  input: {
    tidegate: 'apps/cli/src/main.ts',
    'sandbox-child': 'libs/engine/src/chain/sandbox-child.ts',
    'kerberos-child': 'libs/connectors/src/kerberos/kerberos-child.ts',
  },
  platform: 'node',
  tsconfig: 'tsconfig.base.json',
  external: (id, importer) =>
    id.startsWith('@duckdb/node-bindings') ||
    (/^[@a-z]/.test(id) && !BUNDLED.test(id) && !importer?.includes('node_modules')),
  output: { dir: 'dist', format: 'esm', cleanDir: true },
};

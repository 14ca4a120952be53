import { environmentSchema } from '../../../apps/server/src/settings.ts';
import { code, defaultOf, fieldsOf, table, valuesOf, writtenForm } from './schema-table.ts';

/** Its default depends on the account, so its description states it. */
const VARYING = new Set(['TIDEGATE_DATA']);

export function settingsPage(): string[] {
  const rows = fieldsOf(writtenForm(environmentSchema)).map(([name, setting]) => {
    if (!setting.description) throw new Error(`give ${name} a .describe()`);
    return [code(name), valuesOf(setting), VARYING.has(name) ? '' : defaultOf(setting, false), setting.description];
  });
  return [table(['Variable', 'Values', 'Default', 'Meaning'], rows)];
}

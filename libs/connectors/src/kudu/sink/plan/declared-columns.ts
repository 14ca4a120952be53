import type { DeclaredColumn } from '@tidegate/engine/contract';
import { sizeFault, underRules } from '../../../shared/declared-columns.ts';
import type { KuduColumn } from '../../client/types.ts';
import { logicalTypeOf } from '../../column-types.ts';
import type { KuduSinkConfig } from '../config.ts';
import { textOf } from '../rows/cells.ts';
import { isBytes, MAX_CELL_BYTES, MAX_KEY_BYTES } from './columns.ts';

export function declaredColumnsOf(columns: readonly KuduColumn[], config: KuduSinkConfig): DeclaredColumn[] {
  const declared = columns.map(({ name, type: own, isKey, isNullable, default: given }): DeclaredColumn => {
    const type = logicalTypeOf(own, config.timestamps);
    const mostBytes = isKey ? MAX_KEY_BYTES : MAX_CELL_BYTES;
    const hasFallback = given !== undefined && !isKey && own.kind !== 'binary';
    return {
      name,
      type,
      isRequired: !isNullable,
      fallback: hasFallback ? JSON.stringify(textOf(given, own) + (type.kind === 'instant' ? 'Z' : '')) : undefined,
      maxBytes: isBytes(own) ? mostBytes : undefined,
      faultOf: own.kind === 'varchar' ? sizeFault(own.length) : undefined,
    };
  });
  return underRules(declared, config.columns);
}

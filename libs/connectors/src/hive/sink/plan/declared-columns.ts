import { type DeclaredColumn, leavesOf, type ValueLimits } from '@tidegate/engine/contract';
import { sizedTexts } from '../../../files/hive-type.ts';
import { faultIf, firstFault, sizeFault } from '../../../shared/declared-columns.ts';
import { fieldOf } from '../../column-types.ts';
import { partitionValueFault } from '../values/text-limits.ts';
import type { Shape } from './shape.ts';

export function declaredColumnsOf({ columns, keys, delimited }: Shape): DeclaredColumn[] {
  const { marks = [], nullText } = delimited ?? {};
  const inText = firstFault(
    marks.length > 0 &&
      faultIf((text) => marks.some((mark) => text.includes(mark)), 'holds a separator or a line break'),
    nullText !== undefined && faultIf((text) => text === nullText, 'is how the table writes NULL'),
  );
  return [...columns, ...keys].flatMap((column): DeclaredColumn[] => {
    const { name, type } = fieldOf(column);
    if (type.kind === 'unsupported') return [];
    const sizes = sizedTexts([{ name: '', type: column.type }]);
    const inPlace = keys.includes(column) ? (text: string) => partitionValueFault(name, text) : inText;
    const parts = leavesOf([{ name: '', type }]).map(({ path }): [string, ValueLimits] => {
      const size = sizes.find((own) => own.path === path);
      return [path, { faultOf: firstFault(sizeFault(size?.maxCharacters, size?.padded), inPlace) }];
    });
    const byPath = Object.fromEntries(parts);
    return [{ name, type, ...byPath[''], parts: byPath }];
  });
}

import { Reader } from '@platformatic/kafka';

/** The metadata of a partition with three replicas has seven. */
const MAX_ITEMS = 2_000_000;

/** The library's own believes every count and length, so that a few bytes could fill the heap. */
export class BoundedReader extends Reader {
  private items = 0;

  override readNullableString(compact?: boolean, encoding?: BufferEncoding): string | null {
    const start = this.position;
    const text = super.readNullableString(compact, encoding);
    if (this.position < start + (compact === false ? 2 : 1)) throw new Error('its answer states a length below zero');
    return text;
  }

  override readNullableArray<Item>(
    item: (reader: Reader, index: number) => Item,
    compact?: boolean,
    hasTags?: boolean,
  ): Item[] | null {
    const counted = (reader: Reader, index: number): Item => {
      if (++this.items > MAX_ITEMS) throw new Error(`its answer lists more than ${MAX_ITEMS} items`);
      return item(reader, index);
    };
    return super.readNullableArray(counted, compact, hasTags);
  }
}

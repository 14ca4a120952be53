import * as z from 'zod';

/** Of the datasources that name none. Every tenant may use it. */
export const DEFAULT_POOL = 'default';

export const poolNameSchema = z.string().regex(/^[a-z\d][a-z\d-]{0,39}$/, 'expected up to 40 of a-z, 0-9 and -');

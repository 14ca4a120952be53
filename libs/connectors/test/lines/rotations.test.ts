import { test } from 'vitest';
import { checkRotations } from './rotations.ts';

test('each line arrives once through appends, rotations of each kind and restarts', () => checkRotations(9, 6));

import { test } from 'vitest';
import { checkRotations } from './rotations.ts';

test('each line arrives once in many more histories', () => checkRotations(10, 60), 600_000);

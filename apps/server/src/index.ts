export { apiDescription } from './api-description.ts';
export { backUp, held, migrateDatabase, release, resetLink, restore, rotate, verifyAudit } from './maintenance.ts';
export type { HeldTask } from './restores/release.ts';
export { serve, type Started } from './serve.ts';
export { defaultDataFolder } from './settings.ts';

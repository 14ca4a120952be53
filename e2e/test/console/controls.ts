import { see } from './browser.ts';

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const link = (page, name) => page.getByRole('link', { name, exact: true });
export const editor = (page, name) => page.getByRole('textbox', { name, exact: true });
/** A list of suggestions has the same label. */
export const field = (page, name) => page.getByLabel(name, { exact: true }).and(page.locator('input'));
/** `fill` selects through the DOM, which the editor notices only a moment later. */
export async function retype(page, name, text) {
  await editor(page, name).press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
  await see(editor(page, name)).toHaveText(text);
}
export const published = (page, rows) =>
  see(page.getByText(`${rows} rows were checked against the source and published.`)).toBeVisible();
export async function choose(page, label, option) {
  await page.getByRole('combobox', { name: label, exact: true }).click();
  await page.getByRole('option', { name: option }).click();
}
/** For a field that reports its text only once it is left. */
export async function settle(page, name, text) {
  await field(page, name).first().fill(text);
  await field(page, name).first().blur();
}

import { Box, Flex, Stack, Text } from '@mantine/core';
import { IconArrowDown, IconArrowUp, IconCopy, IconTrash } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useText, type Phrases } from '../../text/language.ts';
import { useKindName } from '../../transforms/kinds.ts';
import { summaryOf } from '../../transforms/summary.ts';
import { Failure, Notice, sentence } from '../../ui/states.tsx';
import { inputCount, marksOf } from '../model/chain.ts';
import { topicsText } from '../model/endless.ts';
import { sameName } from '../model/names.ts';
import { withoutLine } from '../plan-state.tsx';
import { RowsPreview } from '../rows-preview.tsx';
import type { StepProps } from '../use-draft.ts';
import { useRows } from '../use-rows.ts';
import { LostScope } from '../warnings.tsx';
import { AddStep } from './add-step.tsx';
import { StepCard, type Tool } from './step-card.tsx';
import { StepForm } from './step-form.tsx';
import { useChain } from './use-chain.ts';

const TEXT = {
  chain: ['Transforms', '转换'],
  source: ['Source', '源端'],
  none: [
    'With no step, the rows reach the target as they are. Add steps to filter, parse, reshape or aggregate them.',
    '不添加步骤时，数据会原样写入目标表。可添加步骤来过滤、解析、整理或汇总数据。',
  ],
  ofSource: ['Rows of the source', '源端数据'],
  before: ['Rows before step {number}', '第 {number} 步之前的数据'],
  after: ['Rows after step {number}', '第 {number} 步之后的数据'],
  up: ['Move up', '上移'],
  down: ['Move down', '下移'],
  duplicate: ['Duplicate', '复制'],
  remove: ['Remove', '移除'],
  fails: ['Step {number} fails. {message}', '第 {number} 步出错：{message}'],
  unfinished: ['Still to fill in: {options}', '尚需填写：{options}'],
} satisfies Phrases;

/** The card says which step it is. */
const withoutPlace = (message: string): string => message.replaceAll(/^transforms\[\d+\](?:\.| \(.*?\): |: )/gm, '');

export function TransformStep({ draft, view }: StepProps): ReactNode {
  const [t, kindName] = [useText(TEXT), useKindName()];
  const chain = useChain({ draft, view });
  const [{ selected }, { transforms, source }, schemas] = [chain, view, draft.surroundings.transforms];
  const missing = transforms.map(
    (own) => schemas.get(own.type)?.required?.filter((name) => own[name] === undefined) ?? [],
  );
  const finished = missing.findIndex(({ length }) => length > 0);
  const ready = finished < 0 ? transforms.length : finished;

  const step = transforms[selected];
  const input = useRows(draft, inputCount(view, selected), step !== undefined && selected <= ready);
  const output = useRows(draft, selected + 1, selected < ready);
  // A change here may break a later step.
  const whole = useRows(draft, ready, output.rows !== undefined && !input.isBusy);
  const problem = input.problem ?? output.problem ?? whole.problem;
  const message = sentence(withoutPlace(problem ? withoutLine(problem).message : ''));

  const showsInput = step !== undefined && (selected >= ready || output.problem?.at !== undefined);
  const compared = step && input.rows && output.rows && { step, before: input.rows, after: output.rows };
  const toolsOf = (at: number): Tool[] => [
    { label: t('up'), icon: IconArrowUp, use: at > 0 ? () => chain.move(at, at - 1) : undefined },
    {
      label: t('down'),
      icon: IconArrowDown,
      use: at < transforms.length - 1 ? () => chain.move(at, at + 1) : undefined,
    },
    { label: t('duplicate'), icon: IconCopy, use: () => chain.duplicate(at) },
    { label: t('remove'), icon: IconTrash, use: () => chain.remove(at) },
  ];
  function noticeOf(at: number): ReactNode {
    if (missing[at]?.length) return <Notice tone="idle">{t('unfinished', { options: missing[at].join(', ') })}</Notice>;
    return problem?.at === at && <Failure error={{ hint: problem.hint, message }} />;
  }
  const cards = transforms.map((own, at) => {
    const schema = schemas.get(own.type);
    return (
      <StepCard
        key={chain.keys[at]}
        title={`${at + 1}. ${kindName(own.type)}${own.name === undefined ? '' : ` · ${own.name}`}`}
        summary={summaryOf(own)}
        isSelected={at === selected}
        onSelect={() => chain.select(at)}
        isNew={chain.keys[at] === chain.addedKey}
        tools={toolsOf(at)}
        notice={noticeOf(at)}
      >
        {schema && (
          <StepForm draft={draft} view={view} at={at} step={own} schema={schema} columns={input.rows?.columns ?? []} />
        )}
      </StepCard>
    );
  });

  return (
    <Flex gap="md" align={{ md: 'flex-start' }} direction={{ base: 'column', md: 'row' }}>
      <Stack w={{ md: 'clamp(380px, 40%, 620px)' }} flex="none" gap="xs">
        <Box pos="sticky" top={56} py={6} my={-6} bg="var(--page)" style={{ zIndex: 4 }}>
          <AddStep
            schemas={schemas}
            after={selected < transforms.length - 1 ? selected + 1 : undefined}
            onAdd={chain.add}
          />
        </Box>
        <Stack component="ol" aria-label={t('chain')} gap="xs" p={0} m={0} style={{ listStyle: 'none' }}>
          <StepCard
            title={t('source')}
            summary={`${source.connection ?? ''} / ${source.table ?? source.path ?? topicsText(source) ?? summaryOf(source)}`}
            isSelected={step === undefined}
            onSelect={() => chain.select(-1)}
          />
          {cards}
        </Stack>
        {transforms.length === 0 && (
          <Text size="sm" c="dimmed">
            {t('none')}
          </Text>
        )}
        {ready === transforms.length && <LostScope draft={draft} view={view} columns={whole.rows?.columns} />}
      </Stack>
      <Box flex={1} miw={0} pos="sticky" top={68}>
        <RowsPreview
          draft={draft}
          title={step ? t(showsInput ? 'before' : 'after', { number: selected + 1 }) : t('ofSource')}
          fault={problem?.at === undefined ? undefined : t('fails', { number: problem.at + 1, message })}
          live={showsInput ? input : output}
          preview={showsInput ? input.rows : output.last}
          marks={compared && marksOf(compared.before, compared.after, compared.step)}
          gone={compared?.before.columns
            .map(({ name }) => name)
            .filter((name) => !compared.after.columns.some((column) => sameName(column.name, name)))}
        />
      </Box>
    </Flex>
  );
}

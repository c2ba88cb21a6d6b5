// The list of suspects, and the list of the audit's other findings.

import { openRecord, openSet } from "report/actions";
import {
  audit,
  doubtedColumn,
  findingTerms,
  findings,
  recordsOfFinding,
  withVerdict,
  witnessesOf,
} from "report/audit";
import { columns, data, ids, labels } from "report/data";
import { $, element, many, percent, quiet } from "report/dom";
import { recordFields } from "report/files";
import { List, kindOf } from "report/list";
import { classOf, descriptionOf, idOf, likeness, suggested } from "report/record";
import { search } from "report/search";
import { COLOR_KEYS } from "report/view";

const NAMED = 4; // records of a finding

const evidenceFields = () => [
  ...recordFields,
  ...[audit.verdict, audit.confidence, audit.reason]
    .filter(({ name }) => !columns.has(name))
    .map((column) => [column.name, (record) => column.text(record)]),
  ...["own", "suggested"].flatMap((side) => [
    [`${side}_id`, (record) => ids.text(audit[side].records[record])],
    [`${side}_distance`, (record) => audit[side].distance.text(record)],
  ]),
];

function labelCell(record) {
  const column = doubtedColumn(record);
  return [
    classOf(record, column),
    column !== labels && element("div", { class: "quiet" }, column.name),
  ];
}

function evidenceCell(record) {
  const witnesses = witnessesOf(record).map((other) =>
    element(
      "div",
      { class: "quiet" },
      `${other.role}: `,
      idOf(other.record),
      `, ${likeness(record, other)}`,
    ),
  );
  return [audit.reason.text(record), witnesses];
}

function scoreCell(record) {
  const [score, confidence] = [audit.score.number(record), audit.confidence.number(record)];
  return [
    score >= 0 && score.toFixed(2),
    confidence >= 0 && element("div", { class: "quiet" }, `confidence ${percent(confidence)}`),
  ];
}

export function startSuspects() {
  const verdicts = data.audit.listed.filter((verdict) => withVerdict(verdict).length);
  if (!verdicts.length) return;
  const kinds = Object.fromEntries(
    verdicts.map((verdict) => [verdict, `${verdict} (${many(withVerdict(verdict).length)})`]),
  );
  const alsoSearched = ["suggested_label", "suggested_lineage", "suspect_rank"]
    .map((name) => columns.get(name))
    .filter(Boolean);
  const list = new List({
    name: "suspects",
    keys: COLOR_KEYS,
    kinds,
    printsWhole: true,
    items: () => withVerdict(kindOf("suspects", kinds)),
    columns: [
      {
        title: "Record",
        width: "22%",
        cell: (record) => [idOf(record), descriptionOf(record)],
        sortBy: (record) => ids.text(record),
      },
      {
        title: "Label",
        width: "15%",
        cell: labelCell,
        sortBy: (record) => doubtedColumn(record).text(record),
      },
      { title: "Looks like", width: "15%", cell: suggested, sortBy: suggested },
      {
        title: "Score",
        width: "10%",
        cell: scoreCell,
        sortBy: (record) => audit.score.number(record),
      },
      { title: "Evidence", cell: evidenceCell },
    ],
    filter: (text, records) => search(text, records, alsoSearched).records,
    open: openRecord,
    fields: evidenceFields,
    records: (records) => records,
  });
  $("suspects").append(list.element);
}

function findingsHolding(text, listed) {
  const wanted = new Set(search(text).records);
  const { members, starts } = data.audit.findings;
  const holds = ({ number }) =>
    members.subarray(starts[number], starts[number + 1]).some((record) => wanted.has(record));
  return listed.filter(
    (finding) => finding.text.toLowerCase().includes(text.toLowerCase()) || holds(finding),
  );
}

function membersCell(finding) {
  const named = recordsOfFinding(finding)
    .slice(0, NAMED)
    .map((record) => [idOf(record), " "]);
  return [
    named,
    finding.size > named.length && quiet(`and ${many(finding.size - named.length)} more`),
  ];
}

export function startFindings() {
  const byKind = Map.groupBy(findings, ({ kind }) => kind);
  const kinds = Object.fromEntries(
    [...byKind].map(([kind, own]) => [kind, `${findingTerms[kind].title} (${many(own.length)})`]),
  );
  const list = new List({
    name: "findings",
    kinds: { "": `Every kind (${many(findings.length)})`, ...kinds },
    printsWhole: true,
    items: () => byKind.get(kindOf("findings", { "": "", ...kinds })) ?? findings,
    columns: [
      { title: "Kind", width: "17%", cell: ({ kind }) => findingTerms[kind].title },
      { title: "Finding", cell: ({ text }) => text, sortBy: ({ text }) => text },
      { title: "Size", width: "7%", cell: ({ size }) => many(size), sortBy: ({ size }) => size },
      { title: "Records", width: "30%", cell: membersCell },
    ],
    filter: findingsHolding,
    open: ({ number }) => openSet(`finding:${number}`),
    fields: () => [
      ["kind", ({ kind }) => findingTerms[kind].title],
      ["finding", ({ text }) => text],
      ["size", ({ size }) => size],
      [
        "ids",
        (finding) =>
          recordsOfFinding(finding)
            .map((record) => ids.text(record))
            .join(" "),
      ],
    ],
  });
  $("findings").append(list.element);
}

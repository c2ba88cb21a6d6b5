// The audit's verdicts, evidence and findings.

import { Column, classesOf, columns, data, everyRecord, labels } from "report/data";

const packed = data.audit;
const column = (name, values) => new Column({ name, ...values });
const witness = (side) => ({
  records: packed[side].records,
  distance: column("", packed[side].distance),
});

export const audit = packed && {
  score: columns.get("audit_score"),
  verdict: column("verdict", packed.verdict),
  reason: column("reason", packed.reason),
  confidence: column("confidence", packed.confidence),
  own: witness("own"),
  suggested: witness("suggested"),
  meanings: packed.meanings,
};

const ranked = new Map();

// Most suspect first.
export function withVerdict(verdict) {
  if (!audit) return [];
  if (!ranked.has(verdict)) {
    const code = audit.verdict.values.indexOf(verdict);
    const records = Array.from(everyRecord.filter((record) => audit.verdict.code(record) === code));
    const score = (record) => audit.score.number(record) || 0;
    ranked.set(
      verdict,
      records.sort((a, b) => score(b) - score(a)),
    );
  }
  return ranked.get(verdict);
}

// The rank that is doubted, or else the label.
export const doubtedColumn = (record) =>
  columns.get(columns.get("suspect_rank")?.text(record)) ?? labels;

export const suggestion = (record) =>
  (columns.get("suggested_lineage") ?? columns.get("suggested_label")).text(record);

// The nearest record of its own class and of the suggested one, where the label is doubted.
export function witnessesOf(record) {
  if (!audit || audit.verdict.text(record) === "ok") return [];
  const doubted = doubtedColumn(record);
  const roles = {
    own: `Nearest with its own ${doubted.name}`,
    suggested: "Nearest of the suggested",
  };
  const found = Object.entries(roles).map(([side, role]) => ({
    role,
    record: audit[side].records[record],
    distance: audit[side].distance.number(record),
  }));
  if (found[0].record === found[1].record) found.pop();
  return found.filter((each) => each.record >= 0);
}

const kinds = packed && column("kind", packed.findings.kind);

export const findingTerms = packed?.findings.terms ?? {};
export const findings = (packed?.findings.texts ?? []).map((text, number) => ({
  number,
  text,
  kind: kinds.text(number),
  size: packed.findings.starts[number + 1] - packed.findings.starts[number],
}));

// Those with the rarest label come first: among copies, that is the odd one.
export function recordsOfFinding({ number }) {
  const { members, starts } = packed.findings;
  const held = members.subarray(starts[number], starts[number + 1]).filter((record) => record >= 0);
  return [...classesOf(labels, held).values()].sort((a, b) => a.length - b.length).flat();
}

// Finding records by IDs, by text, or by a comparison such as length>1500. Case does not matter.

import { columns, everyRecord, ids } from "report/data";

const COMPARISONS = {
  "<=": (a, b) => a <= b,
  ">=": (a, b) => a >= b,
  "<": (a, b) => a < b,
  ">": (a, b) => a > b,
  "=": (a, b) => a === b,
};
const nameColumns = [ids, columns.get("symbol")].filter(Boolean);
const isNumber = (text) => text !== "" && !Number.isNaN(Number(text));

// `accepts` sees each distinct value of a column once.
function matching(records, searched, accepts) {
  const tests = searched
    .map((column) => [column, column.lowered.map((text) => accepts(text, column))])
    .filter(([, accepted]) => accepted.includes(true));
  return records.filter((record) =>
    tests.some(([column, accepted]) => accepted[column.code(record)]),
  );
}

function byComparison(query, records) {
  const [, name, sign, wanted] = query.match(/^(.+?)\s*(<=|>=|<|>|=)\s*(.+)$/) ?? [];
  const column = [...columns.values()].find((each) => each.name.toLowerCase() === name);
  if (!column) return null;
  if (column.isNumber && isNumber(wanted)) {
    const holds = (text) => isNumber(text) && COMPARISONS[sign](Number(text), Number(wanted));
    return matching(records, [column], holds);
  }
  return sign === "=" ? matching(records, [column], (text) => text === wanted) : null;
}

function byText(query, records, more) {
  const searched = [...columns.values()].filter((column) => !column.isJudgement);
  return matching(records, [...searched, ...more], (text, column) =>
    column.isNumber ? isNumber(text) && Number(text) === Number(query) : text.includes(query),
  );
}

function byNames(names, records) {
  const missing = new Set(names);
  const wanted = new Set(names);
  const found = matching(records, nameColumns, (text) => {
    missing.delete(text);
    return wanted.has(text);
  });
  return { records: found, missing: [...missing] };
}

// Whole IDs win over text. Of a list of IDs, `missing` has those that no record has.
export function search(text, records = everyRecord, more = []) {
  const query = text.trim().toLowerCase();
  const whole = byNames([query], records);
  if (!whole.missing.length) return whole;
  const listed = byNames(query.split(/[\s,;]+/).filter(Boolean), records);
  if (!listed.missing.length) return listed;
  const found = byComparison(query, records) ?? byText(query, records, more);
  return found.length || !listed.records.length ? { records: found, missing: [] } : listed;
}

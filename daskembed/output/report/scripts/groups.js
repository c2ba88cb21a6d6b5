// The lists of groups and of the clusters of sequences, each with the labels that it holds.

import { openSet } from "report/actions";
import { classesOf, columns, data, ids, isLabelled, labels } from "report/data";
import { $, many, quiet } from "report/dom";
import { List } from "report/list";
import { descriptionOf, idOf } from "report/record";
import { search } from "report/search";

const NAMED = 3; // labels of a group

function labelsOf(records) {
  const classes = [...classesOf(labels, records)].filter(([number]) => number !== labels.blank);
  classes.sort(([, a], [, b]) => b.length - a.length);
  return classes.map(([number, own]) => `${labels.coloring.names[number]} (${many(own.length)})`);
}

function labelsCell({ records }) {
  const all = labelsOf(records);
  return [
    all.slice(0, NAMED).join(", "),
    all.length > NAMED && quiet(` and ${many(all.length - NAMED)} more`),
  ];
}

// Largest first. One with no representative is shown by its first record.
function groupsOf(column) {
  const members = Array.from(column.values, () => []);
  for (let record = 0; record < data.count; record++) members[column.code(record)].push(record);
  const stands = (record) => columns.get("representative")?.text(record) === "True";
  return members
    .map((records, code) => ({
      name: column.values[code],
      records,
      first: (column.name === "group" && records.find(stands)) || records[0],
    }))
    .filter(({ name }) => name !== "-1")
    .sort((a, b) => b.records.length - a.records.length);
}

export function startGroups(name) {
  const column = columns.get(name);
  const groups = groupsOf(column);
  const example = name === "group" ? "Representative" : "First record";
  const list = new List({
    name: `${name}s`,
    items: () => groups,
    columns: [
      {
        title: name === "group" ? "Group" : "Cluster",
        width: "10%",
        cell: (group) => group.name,
        sortBy: (group) => Number(group.name),
      },
      {
        title: "Records",
        width: "10%",
        cell: ({ records }) => many(records.length),
        sortBy: ({ records }) => records.length,
      },
      { title: example, cell: ({ first }) => [idOf(first), descriptionOf(first)] },
      ...(isLabelled
        ? [{ title: "Labels", cell: labelsCell, sortBy: ({ records }) => labelsOf(records).length }]
        : []),
    ],
    filter: (text, listed) => {
      const holding = new Set(Array.from(search(text).records, (record) => column.text(record)));
      return listed.filter((group) => holding.has(group.name));
    },
    open: (group) => openSet(`${name}:${group.name}`),
    fields: () => [
      [name, (group) => group.name],
      ["records", ({ records }) => records.length],
      [example.toLowerCase(), ({ first }) => ids.text(first)],
      ["labels", ({ records }) => labelsOf(records).join("; ")],
      ["ids", ({ records }) => records.map((record) => ids.text(record)).join(" ")],
    ],
    records: (listed) => listed.map(({ first }) => first),
  });
  $(`${name}s`).append(list.element);
}

def test_the_legend_unfolds_the_taxonomy_by_keyboard(reader, taxonomy, taxonomy_report, width):
    table = taxonomy.table()
    names = "map.drawn.names.map((name) => name.text)"
    assert set(reader.open(taxonomy_report, "map=tsne").js(names, "map")) <= set(table["genus"])
    reader.fill("#color-choice", "phylum")
    reader.focus("#classes [tabindex='0']")
    reader.press("ArrowRight ArrowDown ArrowRight Enter")
    phylum, family, *below = reader.texts("#classes .name")
    assert reader.text("#isolation span") == f"Only family {family}"
    members = table[table["family"] == family]
    assert set(members["phylum"]) == {phylum} and set(below[:2]) == set(members["genus"])
    assert sorted(reader.js("[...paint.shownRecords()]", "paint")) == members.index.tolist()
    assert set(reader.js(names, "map")) & set(members["genus"])

    reader.fill("#legend-filter", "coccella")
    assert sorted(reader.texts("#classes .name")) == ["Alphacoccella", "Betacoccella"]


def test_a_suspect_shows_its_rank_and_the_audits_own_reason(reader, taxonomy, taxonomy_report):
    reader.open(taxonomy_report).search("AB90")
    assert reader.text("#panel .reason") == taxonomy.evidence([90]).at[90, "reason"]
    assert "Looks like Betaota › Betarodaceae" in reader.text("#panel .verdict")  # noqa: RUF001
    assert reader.texts(".witnesses .role")[0] == "Nearest with its own phylum"


def test_groups_are_listed_whole(reader, taxonomy, taxonomy_report):
    table = taxonomy.table()
    saved = reader.open(taxonomy_report).table("#groups").set_index("group")
    groups = table.groupby(table["group"].astype(str))["id"]
    assert saved["ids"].to_dict() == groups.agg(" ".join).to_dict()
    assert set(saved["representative"]) == set(table["id"][table["representative"]])
    reader.click("#groups tbody td")
    assert reader.text("#set-size") == f"{groups.size().max()} records"

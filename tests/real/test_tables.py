import tables


def test_the_committed_tables_match_nvidias_headers(fetched):
    for name in tables.NEEDED_SETS:
        fetched(name)
    assert tables.FUNCTIONS_FILE.read_text() == tables.functions_table()
    assert tables.STATUSES_FILE.read_text() == tables.statuses_table()

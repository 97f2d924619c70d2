tool_sources += files('counted_rows.c', 'diff.c', 'diff_tree.c', 'drift.c', 'gate.c', 'idle.c',
  'pairing.c', 'row.c', 'row_sum.c', 'run_table.c', 'sampled_rows.c', 'statistics.c', 'tester.c',
  'verdicts.c')

tool_sources += files('diff.c', 'diff_tree.c', 'drift.c', 'gate.c', 'pairing.c', 'samples.c',
  'statistics.c', 'verdicts.c')

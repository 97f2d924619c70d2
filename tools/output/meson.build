tool_sources += files('annotation_table.c', 'bytes.c', 'calls_table.c', 'cells.c', 'coverage.c',
  'diff_notes.c', 'diff_table.c', 'indent.c', 'order_file.c', 'profile_json.c', 'replay_text.c',
  'table.c', 'table_aligned.c', 'text.c', 'tree_table.c', 'tune_text.c')

subdir('export')
subdir('page')
subdir('terminal')

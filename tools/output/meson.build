tool_sources += files('annotation_notes.c', 'annotation_table.c', 'annotation_text.c',
  'bytes.c', 'cells.c', 'diff_json.c',
  'diff_notes.c', 'diff_table.c', 'gate_text.c', 'json_values.c', 'locks_table.c',
  'notices.c', 'order_file.c',
  'profile_json.c', 'replay_text.c', 'table.c', 'table_aligned.c', 'text.c', 'text_shorten.c',
  'tree_table.c', 'tune_text.c', 'values.c')

subdir('calls')
subdir('export')
subdir('info')
subdir('page')
subdir('report')

tool_sources += files('annotate.c', 'annotation.c', 'code_times.c', 'line_profile.c',
  'sampled_parts.c', 'site_parts.c', 'source_file.c')

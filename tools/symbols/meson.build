tool_sources += files('call_lines.c', 'debug_data.c', 'elf_file.c', 'gcc_name.c', 'hook_flags.c',
  'image.c', 'inlining.c', 'name_pattern.c', 'names.c', 'scoped_name.c', 'line_files.c',
  'data_names.c', 'abbreviations.c', 'compression.c', 'lazy_section.c', 'unused_values.c')

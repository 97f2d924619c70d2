tool_sources += files('convention.c', 'definitions.c', 'entry_location.c', 'expression.c',
  'libc_specs.c', 'library_types.c', 'passing.c', 'plan.c', 'signature.c', 'spec.c', 'storage.c',
  'type.c', 'type_words.c')

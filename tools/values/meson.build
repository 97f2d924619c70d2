tool_sources += files('callers.c', 'convention.c', 'definitions.c', 'entry_location.c',
  'expression.c', 'formal.c', 'libc_specs.c', 'library_types.c', 'passing.c', 'plan.c',
  'result_register_a64.c', 'result_register_x86.c', 'signature.c', 'spec.c', 'storage.c', 'type.c',
  'type_words.c')

runtime_sources += files('build_id.c', 'coroutines.c', 'dynamic.c', 'elf_file.c', 'imports.c',
  'loader.c', 'modules.c')

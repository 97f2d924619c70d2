runtime_sources += files('coroutines.c', 'dynamic.c', 'elf_file.c', 'imports.c',
  'loader.c', 'modules.c')

runtime_sources += files('binding.c', 'coroutines.c', 'dynamic.c', 'elf_file.c', 'exclude.c', 'fibers.c', 'image.c',
  'keeping.c', 'loader.c', 'modules.c', 'pattern.c')

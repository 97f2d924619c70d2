runtime_sources += files('binding.c', 'dynamic.c', 'elf_file.c', 'exclude.c', 'image.c',
  'keeping.c', 'loader.c', 'modules.c', 'pattern.c')

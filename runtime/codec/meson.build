# What the runtime and the tools share. Its headers are in include/dwell.
codec_sources = files('block.c', 'buffer.c', 'checksum.c', 'contexts.c', 'mangling.c', 'origins.c',
  'repair.c', 'settings.c', 'short_name.c', 'slots.c', 'steps.c', 'text.c', 'track.c', 'waits.c')
demangler = cc.find_library('iberty', static: true, has_headers: 'libiberty/demangle.h')
codec_sources += files('program_file.c', 'untraced.c')
codec_sources += files('coroutines.c', 'locate.c', 'lookahead.c', 'switches.c')

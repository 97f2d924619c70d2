tool_includes = [shared_headers, include_directories('.')]
tool_dependencies = [
  dependency('glib-2.0', version: '>= 2.68', include_type: 'system'),
  # With these, using anything that a later GLib added is a warning.
  declare_dependency(compile_args: ['-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68',
    '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68']),
  dependency('json-c', include_type: 'system'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('libzstd'),
  dependency('ncursesw', include_type: 'system'),
  dependency('zlib'),
  cc.find_library('m'),
  demangler,
]

tool_sources = []
subdir('symbols')
subdir('trace')
subdir('values')
subdir('analysis')
# For the fuzzers.
analysis_and_below = tool_sources
subdir('output')
subdir('cli')

# The layers up to cli. The tests link them too.
tool_library = static_library('dwelltool', tool_sources, common_sources, decoder_sources,
  include_directories: tool_includes, dependencies: tool_dependencies)

program_sources = []
subdir('launch')
subdir('top')
subdir('serve')
subdir('cmd')
# A sanitizer must come first in every allocation.
allocator = get_option('b_sanitize') == 'none' ? files('allocator.c') : []
dwell = executable('dwell', 'main.c', allocator, program_sources,
  link_with: tool_library, include_directories: tool_includes,
  dependencies: [tool_dependencies, dependency('libevent_extra'), dependency('libevent_core')],
  install: true)

# dwell writes its own manual pages and completion, so a cross build has none.
if not meson.is_cross_build()
  described = [
    ['dwell.1', ['--manual'], get_option('mandir') / 'man1'],
    ['_dwell', ['--completion', 'zsh'], get_option('datadir') / 'zsh/site-functions'],
    ['dwell.bash', ['--completion', 'bash'], get_option('datadir') / 'bash-completion/completions'],
  ]
  foreach command : commands
    described += [['dwell-@0@.1'.format(command), ['--manual', command],
      get_option('mandir') / 'man1']]
  endforeach
  foreach file : described
    custom_target(file[0], output: file[0], command: [dwell, file[1]], capture: true,
      install: true, install_dir: file[2])
  endforeach
endif

runtime_sources = []
# Each folder uses only those before it.
foreach folder : ['os', 'modules', 'plan', 'process', 'clock', 'store', 'filter', 'ring', 'thread',
    'drain', 'session', 'record', 'trampoline', 'patch', 'libcalls', 'sampler', 'locks',
    'interpose']
  subdir(folder)
endforeach
runtime_includes = [shared_headers, include_directories('.')]

# Fortified functions and the stack protector would call into libc, and end the host if they fail.
runtime_arguments = ['-U_FORTIFY_SOURCE', '-fno-stack-protector', '-fasynchronous-unwind-tables']
runtime_arguments += cc.get_supported_arguments('-fno-builtin-bcmp', '-fno-builtin-strchr')
# The trampolines save only the SSE part of each vector register.
if host_machine.cpu_family() == 'x86_64'
  runtime_arguments += '-mno-avx'
endif

# A compiler must not turn these loops into calls of themselves.
own_string_functions = static_library('dwellstring', 'os/sprintf.c', 'os/string.c',
  include_directories: runtime_includes,
  c_args: runtime_arguments + '-ffreestanding'
    + cc.get_supported_arguments('-fno-tree-loop-distribute-patterns'),
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_lto=false'])

# gold and mold cannot read this script.
runtime_layout = ['-fuse-ld=bfd', '-Wl,-T,' + meson.current_source_dir() / 'trampoline/landings.ld']

runtime = shared_library('dwell', runtime_sources, wrapper_sources, common_sources,
  include_directories: runtime_includes,
  c_args: runtime_arguments,
  gnu_symbol_visibility: 'hidden',
  dependencies: [cc.find_library('zstd', static: true), demangler],
  link_whole: own_string_functions,
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,-Bsymbolic', '-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,--gc-sections'] + runtime_layout,
  link_depends: ['exports.map', 'trampoline/landings.ld'],
  override_options: ['b_sanitize=none', 'b_lto=false'],
  install: true)

import('pkgconfig').generate(name: 'dwell',
  description: 'Regions, marks and pausing for programs traced by dwell',
  variables: ['runtime=' + '${prefix}' / get_option('libdir') / 'libdwell.so'])

tool_includes = [shared_headers, include_directories('.')]
tool_dependencies = [
  dependency('glib-2.0', version: '>= 2.68', include_type: 'system'),
  dependency('json-c', include_type: 'system'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('libzstd'),
  dependency('ncursesw', include_type: 'system'),
  dependency('zlib'),
  cc.find_library('m'),
  cc.find_library('stdc++'),
]

tool_sources = files(run_command('sh', '-c', 'find symbols trace analysis output cli -name "*.c" 2>/dev/null || true', check: true).stdout().split())
if import('fs').exists('output/page/meson.build')
  subdir('output/page')
endif

# Everything but the commands; the tests link it too.
tool_library = static_library('dwelltool', tool_sources, codec_sources,
  include_directories: tool_includes, dependencies: tool_dependencies)

if import('fs').exists('cmd/meson.build')
  subdir('cmd')
endif

project('dwell', 'c',
  version: '0.1.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c17', 'warning_level=2', 'optimization=2', 'debug=true'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DDWELL_VERSION="@0@"'.format(meson.project_version()),
  language: 'c')

# Once installed, the program and the runtime find each other, wherever the prefix has moved to.
foreach from, to : {'bindir': 'libdir', 'libdir': 'bindir'}
  path = run_command('realpath', '-sm', '--relative-to', get_option('prefix') / get_option(from),
    get_option('prefix') / get_option(to), check: true).stdout().strip()
  add_project_arguments('-DDWELL_@0@_FROM_@1@="@2@"'.format(to.to_upper(), from.to_upper(), path),
    language: 'c')
endforeach

shared_headers = include_directories('.', 'include')
install_headers('include/dwell.h')

subdir('common')
subdir('runtime')
if get_option('tools')
  subdir('tools')
  subdir('tests')
endif

project('dwell', 'c',
  version: '0.1.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c17', 'warning_level=2', 'optimization=2', 'debug=true'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DDWELL_VERSION="@0@"'.format(meson.project_version()),
  language: 'c')

shared_headers = include_directories('.', 'include')
install_headers('include/dwell.h')

subdir('common')
subdir('runtime')
if get_option('tools')
  subdir('tools')
  subdir('tests')
endif

shared_headers = include_directories('.')
install_headers('dwell.h')

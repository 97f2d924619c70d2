shared_headers = include_directories('.')

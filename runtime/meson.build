subdir('codec')

runtime_sources += files('next.c')
# Apart, because a test links the rest with a sanitizer that wraps the same functions.
wrapper_sources = files('endings.c', 'jumps.c', 'privileges.c')

/* A host with no hooks. Its arguments are steps, some of which take the next one as a path. */
#include "../scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

static void *library;

static void *load_from_memory(const char *path)
{
    int file = open(path, O_RDONLY), memory = memfd_create(basename(path), 0);
    char name[32];
    void *loaded;

    REQUIRE(sendfile(memory, file, NULL, 1 << 30) > 0);
    (void)snprintf(name, sizeof name, "/proc/self/fd/%d", memory);
    loaded = dlopen(name, RTLD_NOW);
    close(memory);
    close(file);
    return loaded;
}

static void take_with_path(const char *name, const char *path)
{
    if (strcmp(name, "dlopen") == 0)
        library = dlopen(path, RTLD_NOW);
    else if (strcmp(name, "deepbind") == 0)
        library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
    else if (strcmp(name, "dlmopen") == 0)
        library = dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
    else if (strcmp(name, "dlmopen_lazily") == 0)
        library = dlmopen(LM_ID_NEWLM, path, RTLD_LAZY);
    else if (strcmp(name, "memfd") == 0)
        library = load_from_memory(path);
    else if (strcmp(name, "another") == 0)
        REQUIRE(((int (*)(const char *))dlsym(library, "run_another"))(path));
    else if (strcmp(name, "delete") == 0)
        REQUIRE(unlink(path) == 0);
    else if (strcmp(name, "replace") == 0)
        REQUIRE(rename("replacement", path) == 0);
    REQUIRE(library);
}

static void go_on_in_child(void)
{
    pid_t child = fork();

    if (child == 0)
        return;
    await_success(child);
    _exit(0);
}

int main(int count, char **arguments)
{
    library = dlopen(NULL, RTLD_NOW);
    for (int i = 1; i < count; i++) {
        const char *name = arguments[i];

        if (strcmp(name, "run") == 0)
            ((void (*)(void))dlsym(library, "run"))();
        else if (strcmp(name, "dlclose") == 0)
            REQUIRE(dlclose(library) == 0);
        else if (strcmp(name, "fork") == 0)
            go_on_in_child();
        else if (strcmp(name, "alone") == 0)
            REQUIRE(system("test $(ls /proc/$PPID/task | wc -l) = 1") == 0); // NOLINT(cert-env33-c)
        else if (strcmp(name, "_exit") == 0)
            _exit(0);
        else
            take_with_path(name, arguments[++i]);
    }
    return 0;
}

#include "base/shared_library.h"

#include <dlfcn.h>
#include <string.h>

const char *shared_library_load(const char *file_name, const struct library_symbol *symbols,
                                size_t count)
{
    void *library = dlopen(file_name, RTLD_NOW);
    for (size_t i = 0; i < count; i++) {
        void *function = library ? dlsym(library, symbols[i].name) : nullptr;
        if (!function)
            return dlerror();
        memcpy(symbols[i].pointer_address, (const void *)&function, sizeof function);
    }
    return nullptr;
}

#include "audit/keygen.h"

#include <stdlib.h>

#include "base/file.h"
#include "store/receipt/signer.h"

static cJSON *generate_key_pair(const char *path, bool is_default, struct error *error)
{
    char *public_path = mem_format_text("%s.pub", path);
    char *directory = path_dirname(path);
    char public_key[PUBLIC_KEY_TEXT];
    cJSON *result = nullptr;
    if (signer_generate_key(path, error) && file_sync(directory, error) &&
        signer_read_public_key(public_path, public_key, error)) {
        result = cJSON_CreateObject();
        json_add_cstr(result, "key", path);
        json_add_cstr(result, "pub", public_path);
        json_add_cstr(result, "public_key", public_key);
        cJSON_AddBoolToObject(result, "default", is_default);
    }
    free(directory);
    free(public_path);
    return result;
}

cJSON *keygen_generate_key_pair(const char *path, struct error *error)
{
    if (path)
        return generate_key_pair(path, false, error);
    char *default_path = signer_get_default_path();
    if (!default_path)
        error_write(error, STATUS_USAGE, "HOME is not set. Give a path for the key with --key.");
    cJSON *result =
        default_path && path_for_each_parent(default_path, 0, file_make_directory, error)
            ? generate_key_pair(default_path, true, error)
            : nullptr;
    free(default_path);
    return result;
}
